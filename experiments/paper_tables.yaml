# What `make reproduce` runs. Keys are written as on the command line.
#
# A table runs `experiment` once for each row, column and seed, from its pretraining with the row's `pretrain` keys
# (a `scratch` row or column starts without). `only` lists the layouts that it is for, `except` those it is not for.
# `paper` holds the published figures in %, by column, and `paper_data` names their corpus. They stand beside the
# paper's method only, so our additions have columns of their own, after the paper's. `note` is printed under a table.
seeds: 3

shared:
  posm: &posm model.head_width=null model.voting=probability model.label_smoothing=0
  accuracy: &accuracy {accuracy: {metric: test/document/top1}}
  traits: &traits
    accuracy: {metric: test/document/top1}
    F1 of the majority class: {metric: test/document/f1_majority_class}
    balanced accuracy: {metric: test/document/balanced_accuracy}
    majority baseline: {metric: test/document/majority_baseline}
  # SherlockNet as published: a linear layer on mean features, with no filter for forged labels.
  sherlock: &sherlock data.forgery_filter=false
  batch: &batch The paper's batch is 1,024 and ours is 64 pages. The paper's head is the plain one, on mean features.
  baselines:
    - &simclr model.objective=simclr model.energy_operator=false matching.enabled=false
    - &byol model.objective=byol model.energy_operator=false matching.enabled=false
    - &barlow model.objective=barlow_twins model.energy_operator=false matching.enabled=false
    - &moco model.objective=moco model.energy_operator=false matching.enabled=false
  robustness: &robustness
    original: {metric: &plain test_plain/document/top1, keys: &damage "evaluation.damage=[0.1,0.3,0.5]"}
    damaged 10%: {metric: test_damage10_plain/document/top1, keys: *damage}
    damaged 30%: {metric: test_damage30_plain/document/top1, keys: *damage}
    damaged 50%: {metric: test_damage50_plain/document/top1, keys: *damage}
    forged 10%: {metric: *plain, pretrain: data.forgery=0.1, keys: data.forgery=0.1}
    forged 20%: {metric: *plain, pretrain: data.forgery=0.2, keys: data.forgery=0.2}
    forged 30%: {metric: *plain, pretrain: data.forgery=0.3, keys: data.forgery=0.3}
    "our VLAD head: original": {metric: test/document/top1, keys: *damage}
    "our VLAD head: damaged 50%": {metric: test_damage50/document/top1, keys: *damage}
    "our VLAD head and filter: forged 30%":
      metric: test/document/top1
      pretrain: data.forgery=0.3
      keys: data.forgery=0.3 data.forgery_filter=true
  objectives: &objectives
    - {name: SimCLR, pretrain: *simclr}
    - {name: BYOL, pretrain: *byol}
    - {name: Barlow Twins, pretrain: *barlow}
    - {name: MoCo, pretrain: *moco}
    - {name: SherlockNet}
  control: &control {name: "random backbone (our control)", scratch: true}

tables:
  posm-3:
    title: "POSM Table 3: writer identification"
    experiment: posm_writer
    except: &casia [casia, casia-chinese]
    keys: *posm
    paper_data: IAM-OnDB
    columns: *accuracy
    rows:
      - {name: "full.x.y, first of 1, Exc.full16.FC", keys: model.trainable=first model.n_layers=1, paper: [97.80]}
      - {name: "full.x.y, none of 2, Exc.full16.FC", keys: model.trainable=none, paper: [98.14]}
      - name: full.x.y.dt, second of 2, Exc.full32.FC
        pretrain: model.encoder=full.x.y.dt
        keys: model.trainable=second model.classifier=Exc.full32.FC
        paper: [98.48]
      - {name: "agg.x.y, second of 2, Exc.full16.FC", pretrain: model.encoder=agg.x.y, keys: model.trainable=second, paper: [99.15]}
      - &second_writer
        name: full.x.y.t, second of 2, Exc.full32.FC
        pretrain: model.encoder=full.x.y.t
        keys: model.trainable=second model.classifier=Exc.full32.FC
        paper: [99.32]
      - &best_writer {name: "full.x.y, second of 2, Exc.full16.FC", keys: model.trainable=second, paper: [99.83]}

  posm-4:
    title: "POSM Table 4: gender"
    experiment: posm_gender
    except: *casia
    keys: *posm
    paper_data: IAM-OnDB
    columns: *traits
    rows:
      - name: full.x.y.dt, none of 2, Inc15.agg15.FC
        pretrain: model.encoder=full.x.y.dt
        keys: &inc15 model.trainable=none model.n_layers=2 model.classifier=Inc15.agg15.FC
        paper: [69.29]
      - name: full.x.y, none of 2, Exc.agg32.FC
        keys: &exc32 model.trainable=none model.n_layers=2 model.classifier=Exc.agg32.FC data.batch_size=512 data.s_test=8
        paper: [74.45]
      - name: agg.x.y, none of 1, Inc20.agg20.FC_1
        pretrain: model.encoder=agg.x.y
        keys: &inc20 model.trainable=none model.n_layers=1 model.classifier=Inc20.agg20.FC_1
        paper: [74.79]
      - {name: "full.x.y, none of 1, Inc20.agg20.FC_1", keys: *inc20, paper: [75.33]}
      - name: full.x.y.dt, none of 2, Inc20.agg20.FC_2
        pretrain: model.encoder=full.x.y.dt
        keys: model.trainable=none model.n_layers=2 model.classifier=Inc20.agg20.FC_2
        paper: [75.88]
      - name: full.x.y, second of 2, Inc20.full20.FC
        keys: &full20 model.trainable=second model.n_layers=2 model.classifier=Inc20.full20.FC
        paper: [79.94]

  posm-5:
    title: "POSM Table 5: handedness"
    experiment: posm_handedness
    except: *casia
    keys: *posm
    paper_data: IAM-OnDB
    columns: *traits
    rows:
      - {name: "full.x.y, none of 2, Exc.agg32.FC", keys: *exc32, paper: [92.70, 96.13]}
      - {name: "full.x.y, second of 2, Inc20.full20.FC", keys: *full20, paper: [93.03, 96.38]}
      - {name: "agg.x.y, none of 1, Inc20.agg20.FC_1", pretrain: model.encoder=agg.x.y, keys: *inc20, paper: [93.81, 96.79]}
      - {name: "full.x.y.dt, none of 2, Inc15.agg15.FC", pretrain: model.encoder=full.x.y.dt, keys: *inc15, paper: [93.84, 96.72]}
      - {name: "full.x.y, none of 1, Inc20.agg20.FC_1", keys: *inc20, paper: [96.13, 98.00]}

  posm-6:
    title: "POSM Table 6: pretrained against scratch"
    experiment: posm_writer
    except: *casia
    keys: *posm
    paper_data: IAM-OnDB
    columns:
      pretrained: {metric: test/document/top1}
      from scratch: {metric: test/document/top1, scratch: true}
    rows:
      - {<<: *best_writer, name: "writer: full.x.y, Exc.full16.FC", paper: [99.83, 95.94]}
      - {<<: *second_writer, name: "writer: full.x.y.t, Exc.full32.FC", paper: [99.32, 95.43]}
      - name: "gender: agg.x.y, Inc20.agg20.FC_1"
        experiment: posm_gender
        pretrain: model.encoder=agg.x.y
        keys: *inc20
        paper: [74.79, 69.58]
      - {name: "gender: full.x.y, Inc20.full20.FC", experiment: posm_gender, keys: *full20, paper: [79.94, 70.65]}
      - name: "handedness: full.x.y.dt, Inc15.agg15.FC"
        experiment: posm_handedness
        pretrain: model.encoder=full.x.y.dt
        keys: *inc15
        paper: [93.84, 90.34]
      - {name: "handedness: full.x.y, Inc20.agg20.FC_1", experiment: posm_handedness, keys: *inc20, paper: [96.13, 90.78]}

  posm-8: &casia_table
    title: "POSM Table 8: CASIA English (the paper pretrains on IAM-OnDB)"
    experiment: posm_writer
    only: [casia]
    keys: *posm
    paper_data: CASIA English
    columns:
      pretrained: {metric: test/document/top1}
      from scratch: {metric: test/document/top1, scratch: true}
    rows: [{<<: *best_writer, paper: [99.25, 93.28]}]

  posm-9:
    <<: *casia_table
    title: "POSM Table 9: CASIA Chinese"
    only: [casia-chinese]
    paper_data: CASIA Chinese
    rows: [{<<: *best_writer, paper: [99.47, 92.54]}]

  sherlock-1:
    title: "SherlockNet Table I: self-supervised methods"
    experiment: sherlock_finetune
    keys: *sherlock
    note: *batch
    layout_keys:  # the FHA construction, for pretraining too
      iam: data.fha=splice data.fha_pages=4 data.fha_lines=5
      cedar: data.fha=splice data.fha_pages=20 data.fha_lines=30
      cvl: data.fha=crop data.fha_lines=10
      quwi: data.fha=crop data.fha_lines=10
    columns:
      top-1: {metric: *plain}
      top-5: {metric: test_plain/document/top5}
      "our VLAD head: top-1": {metric: test/document/top1}
    rows:
      - name: SimCLR
        pretrain: *simclr
        paper: {iam: [61.41, 80.52], cedar: [75.83, 82.01], cvl: [62.30, 85.30], quwi: [49.79, 56.35], icdar2013: [51.94, 69.50], en-ha: [45.89, 66.29]}
      - name: BYOL
        pretrain: *byol
        paper: {iam: [53.24, 79.79], cedar: [71.52, 79.23], cvl: [49.87, 82.01], quwi: [50.54, 68.49], icdar2013: [55.29, 71.22], en-ha: [44.73, 71.46]}
      - name: Barlow Twins
        pretrain: *barlow
        paper: {iam: [49.95, 86.29], cedar: [71.39, 79.28], cvl: [62.33, 80.30], quwi: [42.89, 57.78], icdar2013: [50.83, 68.84], en-ha: [48.20, 68.13]}
      - name: MoCo
        pretrain: *moco
        paper: {iam: [64.85, 82.55], cedar: [69.30, 80.12], cvl: [58.83, 71.51], quwi: [53.04, 61.83], icdar2013: [49.06, 74.20], en-ha: [56.26, 77.20]}
      - name: SherlockNet
        paper: {iam: [83.29, 96.10], cedar: [87.65, 95.02], cvl: [81.00, 95.13], quwi: [60.44, 76.75], icdar2013: [71.18, 91.91], en-ha: [82.78, 94.36]}
      - *control

  sherlock-2:
    title: "SherlockNet Table II: damage and forgery"
    experiment: sherlock_finetune
    keys: *sherlock
    note: *batch
    paper_data: EN-HA
    columns: *robustness
    rows:
      - {name: SimCLR, pretrain: *simclr, paper: [45.83, 44.58, 42.02, 37.03, 42.20, 36.52, 29.65]}
      - {name: BYOL, pretrain: *byol, paper: [44.72, 44.03, 42.12, 40.35, 42.42, 38.05, 30.51]}
      - {name: MoCo, pretrain: *moco, paper: [56.26, 55.89, 54.81, 52.12, 54.50, 51.50, 46.52]}
      - {name: SherlockNet, paper: [82.78, 82.89, 81.93, 81.07, 82.29, 81.37, 79.45]}
      - *control

  sherlock-3:
    title: "SherlockNet Table III: ablation"
    experiment: sherlock_finetune
    keys: *sherlock
    paper_data: EN-HA
    note: >-
      The paper's batch is 1,024 and ours is 64 pages. Our copy of the paper lacks the ticks that head its seven
      columns, so four are placed by its text: the operator is worth about 3 points, the two branches about 7, and
      Swin is best. The other three cannot be placed. Row by row, they are
      81.47, 81.09, 79.45, 77.51, 81.56, 80.84, 78.16;
      80.57, 80.54, 79.84, 79.28, 81.21, 79.54, 76.27; and
      80.90, 82.65, 80.12, 80.17, 81.35, 81.86, 77.87.
    columns: *robustness
    rows:
      - {name: whole (Conv4), paper: [82.78, 82.89, 81.92, 81.07, 82.28, 81.37, 79.45]}
      - name: no energy operator, learnt or fixed
        pretrain: model.energy_operator=false
        paper: [79.95, 79.46, 77.32, 76.28, 73.02, 70.24, 66.24]
      - name: no two-branch paradigm
        pretrain: model.objective=simclr matching.enabled=false
        paper: [76.42, 75.54, 73.07, 70.57, 73.78, 70.94, 65.23]
      - {name: ResNet-50, pretrain: model.backbone=resnet50}
      - {name: ViT, pretrain: model.backbone=vit}
      - {name: Swin, pretrain: model.backbone=swin, paper: [83.46, 83.89, 81.89, 83.25, 83.18, 80.50, 78.85]}

  sherlock-ablation:
    title: "SherlockNet: one part changed at a time"
    experiment: sherlock_finetune
    keys: data.forgery_filter=false evaluation.damage=[0.5]
    note: *batch
    columns:
      top-1: {metric: *plain}
      damaged 50%: {metric: test_damage50_plain/document/top1}
      "our VLAD head: top-1": {metric: test/document/top1}
      "our VLAD head: damaged 50%": {metric: test_damage50/document/top1}
    rows:
      - {name: whole}
      - {name: no adaptive matching, pretrain: matching.enabled=false}
      - {name: no momentum branch, pretrain: model.momentum_weight=0}
      - {name: neither (SimCLR), pretrain: model.objective=simclr matching.enabled=false}
      - {name: no learnt operator, pretrain: model.energy_operator=false model.cleaning=true}
      - {name: no fixed cleaning, pretrain: model.cleaning=false}
      - *control

  sherlock-augmentation:
    title: "SherlockNet: each of five augmentations at three strengths"
    experiment: sherlock_finetune
    keys: *sherlock
    note: *batch
    columns:
      "colour, weak": {metric: *plain, pretrain: augment.colour=0.1}
      "colour, medium": {metric: *plain, pretrain: augment.colour=0.4}
      "colour, strong": {metric: *plain, pretrain: augment.colour=0.8}
      "noise, weak": {metric: *plain, pretrain: augment.noise=0.1}
      "noise, medium": {metric: *plain, pretrain: augment.noise=0.4}
      "noise, strong": {metric: *plain, pretrain: augment.noise=0.8}
      "affine, weak": {metric: *plain, pretrain: augment.affine=0.1}
      "affine, medium": {metric: *plain, pretrain: augment.affine=0.4}
      "affine, strong": {metric: *plain, pretrain: augment.affine=0.8}
      "crop, weak": {metric: *plain, pretrain: augment.crop=0.1}
      "crop, medium": {metric: *plain, pretrain: augment.crop=0.4}
      "crop, strong": {metric: *plain, pretrain: augment.crop=0.8}
      "brightness, weak": {metric: *plain, pretrain: augment.brightness=0.1}
      "brightness, medium": {metric: *plain, pretrain: augment.brightness=0.4}
      "brightness, strong": {metric: *plain, pretrain: augment.brightness=0.8}
    rows: *objectives

  sherlock-weights:
    title: "SherlockNet: weights of the online and momentum terms"
    experiment: sherlock_finetune
    keys: *sherlock
    note: *batch
    columns:
      top-1: {metric: *plain}
    rows:
      - {name: "0.9, 0.1", pretrain: model.online_weight=0.9 model.momentum_weight=0.1}
      - {name: "0.6, 0.3 (the paper's best)"}
      - {name: "0.5, 0.5", pretrain: model.online_weight=0.5 model.momentum_weight=0.5}
      - {name: "0.3, 0.6", pretrain: model.online_weight=0.3 model.momentum_weight=0.6}
      - {name: "0.1, 0.9", pretrain: model.online_weight=0.1 model.momentum_weight=0.9}

  sherlock-size:
    title: "SherlockNet: accuracy, model size and pages a second, across methods"
    experiment: sherlock_finetune
    keys: data.forgery_filter=false model.pooling=mean  # so that no model carries our VLAD head
    note: The paper compares its methods on ResNet-50. All of them discard their pretraining heads.
    columns:
      top-1: {metric: *plain}
      megabytes: {metric: model_megabytes, factor: 1}
      pages a second: {metric: files_per_second, factor: 1}
    rows:
      - name: SimCLR, ResNet-50
        pretrain: model.backbone=resnet50 model.objective=simclr model.energy_operator=false matching.enabled=false
      - name: BYOL, ResNet-50
        pretrain: model.backbone=resnet50 model.objective=byol model.energy_operator=false matching.enabled=false
      - name: Barlow Twins, ResNet-50
        pretrain: model.backbone=resnet50 model.objective=barlow_twins model.energy_operator=false matching.enabled=false
      - name: MoCo, ResNet-50
        pretrain: model.backbone=resnet50 model.objective=moco model.energy_operator=false matching.enabled=false
      - {name: "SherlockNet, ResNet-50", pretrain: model.backbone=resnet50}
      - {name: "SherlockNet, Conv4"}
      - {name: "SherlockNet, ViT", pretrain: model.backbone=vit}
      - {name: "SherlockNet, Swin", pretrain: model.backbone=swin}

  sherlock-tsne:
    title: "SherlockNet: t-SNE of mean features across methods, and under forgery and damage"
    experiment: sherlock_finetune
    keys: data.forgery_filter=false model.pooling=mean model.whitening=false
    columns:
      original: {figure: tsne}
      30% forged: {figure: tsne, pretrain: data.forgery=0.3, keys: data.forgery=0.3}
      30% damaged: {figure: tsne, pretrain: data.damage=0.3, keys: data.damage=0.3}
    rows: *objectives
