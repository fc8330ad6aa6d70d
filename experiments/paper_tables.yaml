# What `make reproduce` runs. Keys are written as on the command line.
#
# A table runs `experiment` once for each row, column and seed, from its pretraining with the row's `pretrain` keys
# (a `scratch` row or column starts without). `only` lists the layouts that it is for, `except` those it is not for.
# `paper` holds the published figures in %, by column, and `paper_data` names their corpus. They stand beside the
# paper's method only, so our additions have columns of their own, after the paper's. `note` is printed under a table.
#
# A row with a `baseline` runs that experiment instead, without the table's keys, and leaves columns that are `ours`
# empty. It has only one head, so `_plain` is dropped from its metrics.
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
    "our VLAD head: original": {metric: test/document/top1, keys: *damage, ours: true}
    "our VLAD head: damaged 50%": {metric: test_damage50/document/top1, keys: *damage, ours: true}
    "our VLAD head and filter: forged 30%":
      metric: test/document/top1
      pretrain: data.forgery=0.3
      keys: data.forgery=0.3 data.forgery_filter=true
      ours: true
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

  posm-7:
    title: "POSM Table 7: other systems on IAM-OnDB"
    experiment: posm_writer
    except: *casia
    keys: *posm
    paper_data: IAM-OnDB
    note: &references >-
      Numbers in brackets are the paper's references. It quotes their figures, so their protocols differ from its own.
      The baselines are rebuilt after their descriptions.
    columns: *accuracy
    rows:
      - {name: "writer: GMM [24]", baseline: gmm, paper: [88.56]}
      - {name: "writer: HMM [50]", baseline: hmm, paper: [95.69]}
      - {name: "writer: GMM-UBM [24]", baseline: gmm_ubm, paper: [98.56]}
      - {name: "writer: codebook [32]", baseline: codebook, paper: [98.82]}
      - {name: "writer: sparse descriptors [33]", baseline: sparse_descriptors, paper: [99.45]}
      - {name: "writer: GMM and SVMs [28]", baseline: gmm_svm, paper: [99.30]}
      - {name: "writer: adaptive sparse [27]", baseline: sparse_adaptive, paper: [99.69]}
      - {name: "writer: sparse pooling [34]", baseline: sparse_pooling, paper: [99.28]}
      - {<<: *best_writer, name: "writer: POSM"}
      - {name: "gender: GMM [42]", baseline: gmm_ubm, keys: task=gender model.components=64, paper: [67.06]}
      - {name: "gender: combined GMM [43]", baseline: gmm_combined, keys: task=gender, paper: [67.57]}
      - {name: "gender: POSM", experiment: posm_gender, keys: *full20, paper: [79.94]}
      - {name: "handedness: GMM [42]", baseline: gmm_ubm, keys: task=handedness model.components=64, paper: [84.66]}
      - {name: "handedness: POSM", experiment: posm_handedness, keys: *inc20, paper: [96.13]}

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

  posm-10:
    title: "POSM Table 10: other systems on CASIA"
    experiment: posm_writer
    only: *casia
    keys: *posm
    note: *references
    columns: *accuracy
    rows:
      - {name: "Liwicki [23]", baseline: gmm_strokes, paper: {casia: [82.00], casia-chinese: [80.00]}}
      - {name: "Bulacu [51]", baseline: pen_hinge, paper: {casia: [85.00], casia-chinese: [84.00]}}
      - {name: "shape primitives [25]", baseline: shape_primitives, paper: {casia: [93.60], casia-chinese: [91.50]}}
      - {name: "codebook [32]", baseline: codebook, paper: {casia: [95.68], casia-chinese: [91.42]}}
      - {name: "DeepWriterID [38]", baseline: deepwriterid, paper: {casia: [98.51], casia-chinese: [95.72]}}
      - {name: "i-vector [35]", baseline: ivector, paper: {casia: [98.68], casia-chinese: [96.03]}}
      - {name: "hybrid strokes [39]", baseline: hybrid_strokes, paper: {casia: [100], casia-chinese: [99.46]}}
      - {<<: *best_writer, name: POSM, paper: {casia: [99.25], casia-chinese: [99.47]}}

  sherlock-1:
    title: "SherlockNet Table I: writer identification"
    experiment: sherlock_finetune
    keys: *sherlock
    note: >-
      The paper's batch is 1,024 and ours is 64 pages. The paper's head is the plain one, on mean features.
      The network baselines have their small size unless model.size=published is given.
      SVV-TF is left out: it has no description from which it could be built.
    layout_keys:  # the FHA construction, for pretraining too
      iam: data.fha=splice data.fha_pages=4 data.fha_lines=5
      cedar: data.fha=splice data.fha_pages=20 data.fha_lines=30
      cvl: data.fha=crop data.fha_lines=10
      quwi: data.fha=crop data.fha_lines=10
    columns:
      top-1: {metric: *plain}
      top-5: {metric: test_plain/document/top5}
      "our VLAD head: top-1": {metric: test/document/top1, ours: true}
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
      - name: after NN-LBP
        baseline: lbp
        paper: {iam: [18.51, 31.29], cedar: [24.36, 39.05], cvl: [13.52, 28.24], quwi: [9.33, 17.94], icdar2013: [19.54, 35.21], en-ha: [10.08, 21.28]}
      - name: after NN-LPQ
        baseline: lpq
        paper: {iam: [18.15, 32.93], cedar: [25.53, 37.56], cvl: [14.20, 30.86], quwi: [10.25, 17.65], icdar2013: [17.03, 34.55], en-ha: [12.88, 22.83]}
      - name: after NN-LTP
        baseline: ltp
        paper: {iam: [17.84, 29.84], cedar: [24.38, 37.23], cvl: [14.78, 30.24], quwi: [9.01, 16.38], icdar2013: [21.02, 38.23], en-ha: [11.79, 24.87]}
      - name: CoHinge
        baseline: co_hinge
        paper: {iam: [19.62, 35.22], cedar: [40.42, 51.53], cvl: [18.16, 34.06], quwi: [15.06, 22.02], icdar2013: [22.03, 44.79], en-ha: [14.11, 26.72]}
      - name: QuadHinge
        baseline: quad_hinge
        paper: {iam: [20.98, 36.49], cedar: [40.28, 52.10], cvl: [16.37, 37.02], quwi: [15.44, 25.09], icdar2013: [25.23, 44.90], en-ha: [15.39, 27.02]}
      - name: COLD
        baseline: cold
        paper: {iam: [11.89, 27.81], cedar: [39.84, 48.88], cvl: [17.13, 35.50], quwi: [13.20, 20.87], icdar2013: [20.05, 39.58], en-ha: [10.04, 25.28]}
      - name: CC-Pairs
        baseline: cc_pairs
        paper: {iam: [13.48, 27.65], cedar: [30.93, 48.04], cvl: [19.89, 30.18], quwi: [12.21, 24.28], icdar2013: [27.49, 41.03], en-ha: [20.84, 45.92]}
      - name: CC-Triplets
        baseline: cc_triplets
        paper: {iam: [15.42, 34.73], cedar: [34.89, 51.29], cvl: [19.01, 31.12], quwi: [12.76, 25.21], icdar2013: [28.57, 44.03], en-ha: [19.98, 49.28]}
      - name: FragNet
        baseline: fragnet
        paper: {iam: [69.89, 85.06], cedar: [86.89, 93.24], cvl: [77.30, 92.83], quwi: [48.20, 71.25], icdar2013: [54.25, 81.65], en-ha: [64.38, 90.84]}
      - name: GR-RNN
        baseline: gr_rnn
        paper: {iam: [70.24, 85.72], cedar: [77.24, 89.56], cvl: [79.54, 94.47], quwi: [50.61, 69.37], icdar2013: [68.80, 89.39], en-ha: [56.85, 91.02]}
      - name: after SEG-WI
        baseline: seg_wi
        paper: {iam: [77.31, 89.95], cedar: [75.19, 85.19], cvl: [65.23, 86.69], quwi: [44.07, 53.25], icdar2013: [62.59, 84.52], en-ha: [71.90, 84.24]}
      - name: after Siamese-OWI
        baseline: siamese_owi
        paper: {iam: [81.98, 92.39], cedar: [84.53, 92.79], cvl: [50.13, 89.89], quwi: [55.80, 70.79], icdar2013: [70.67, 86.40], en-ha: [72.19, 93.27]}
      - name: Deep-HWI
        baseline: deep_hwi
        paper: {iam: [79.72, 93.52], cedar: [79.25, 90.87], cvl: [58.53, 90.01], quwi: [60.52, 71.23], icdar2013: [65.39, 90.52], en-ha: [54.35, 75.09]}
      - name: SWIS
        baseline: swis
        paper: {iam: [64.59, 80.89], cedar: [86.89, 94.11], cvl: [49.90, 82.52], quwi: [40.52, 62.25], icdar2013: [56.83, 73.81], en-ha: [55.13, 76.80]}
      - name: after SURDS
        baseline: surds
        paper: {iam: [60.54, 84.21], cedar: [73.19, 89.18], cvl: [67.03, 86.82], quwi: [44.43, 58.63], icdar2013: [50.56, 78.66], en-ha: [67.85, 92.64]}
      - name: after CAE-SVM
        baseline: cae_svm
        paper: {iam: [71.25, 86.53], cedar: [83.60, 89.85], cvl: [71.12, 85.14], quwi: [56.89, 68.14], icdar2013: [62.88, 72.51], en-ha: [70.57, 89.62]}
      - name: after DeepNet-WI
        baseline: deepnet_wi
        paper: {iam: [74.06, 90.29], cedar: [81.11, 92.89], cvl: [70.12, 88.81], quwi: [54.24, 68.27], icdar2013: [65.73, 74.53], en-ha: [71.18, 89.02]}
      - name: after WriterINet
        baseline: writerinet
        paper: {iam: [76.78, 92.98], cedar: [82.10, 93.29], cvl: [69.23, 83.66], quwi: [60.11, 72.47], icdar2013: [66.65, 74.45], en-ha: [71.42, 90.39]}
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
      - {name: FragNet, baseline: fragnet, paper: [64.38, 64.01, 63.36, 63.57, 63.52, 61.32, 54.61]}
      - {name: GR-RNN, baseline: gr_rnn, paper: [56.82, 55.79, 53.20, 49.58, 53.72, 46.20, 38.56]}
      - {name: after SEG-WI, baseline: seg_wi, paper: [71.87, 71.17, 70.01, 70.17, 69.01, 66.78, 59.53]}
      - {name: after Siamese-OWI, baseline: siamese_owi, paper: [72.19, 72.56, 70.52, 67.36, 69.47, 60.02, 55.89]}
      - {name: Deep-HWI, baseline: deep_hwi, paper: [54.35, 53.63, 54.19, 53.12, 50.09, 46.45, 41.65]}
      - {name: SWIS, baseline: swis, paper: [55.13, 54.28, 52.12, 49.71, 50.89, 43.68, 31.68]}
      - {name: after SURDS, baseline: surds, paper: [67.82, 67.19, 66.82, 64.12, 66.12, 67.13, 65.17]}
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
