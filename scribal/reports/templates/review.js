// The review page. Users' text is only ever set as `textContent` or `value`, so it stays text.
"use strict";

const ASIDE = -1; // the "hand" of documents that are left out of the manifest
const DOUBTFUL_BELOW = 0.8;
const MOST_CHOICES = 60;
const COLUMNS = ["path", "writer", "document", "page", "box", "hand_number"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pile = data.documents;
const storageKey = `scribal-review-${data.identity}`;
const source = (webp) => `data:image/webp;base64,${webp}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The user's work: each document's hand, and each hand's name.

const asSorted = () => ({ hands: pile.map((own) => own.hand ?? ASIDE), names: {}, folder: "" });
const earlier = [];
const ticked = new Set();
let work = savedWork() ?? asSorted();

function savedWork() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function change(edit, message) {
  earlier.push(structuredClone(work));
  edit();
  saveAndDraw(message);
}

function undo() {
  if (!earlier.length) return;
  work = earlier.pop();
  saveAndDraw("Undone.");
}

function saveAndDraw(message) {
  try {
    localStorage.setItem(storageKey, JSON.stringify(work));
  } catch {
    message += " This browser cannot keep your work, so download the manifest before you close the page.";
  }
  draw(message);
}

const nameOf = (hand) => (hand === ASIDE ? "those set aside" : work.names[hand] || `hand ${hand}`);
const isMoved = (index) => work.hands[index] !== (pile[index].hand ?? ASIDE);
const isDoubtful = (index) => !isMoved(index) && pile[index].hand !== null && pile[index].confidence < DOUBTFUL_BELOW;

function membersByHand() {
  const members = new Map();
  const doubtfulFirst = [...pile.keys()].sort((a, b) => pile[a].confidence - pile[b].confidence);
  for (const index of doubtfulFirst) {
    if (!members.has(work.hands[index])) members.set(work.hands[index], []);
    members.get(work.hands[index]).push(index);
  }
  return members;
}

function move(indices, hand) {
  ticked.clear();
  const assign = () => indices.forEach((index) => (work.hands[index] = hand));
  change(assign, `Moved ${counted(indices.length, "document")} to ${nameOf(hand)}.`);
}

function join(hand, other) {
  const assign = () => {
    work.hands = work.hands.map((own) => (own === hand ? other : own));
    work.names[other] ||= work.names[hand];
  };
  change(assign, `Joined ${nameOf(hand)} to ${nameOf(other)}.`);
}

function rename(hand, name) {
  const others = [...membersByHand().keys()].filter((other) => other !== hand);
  const isTaken = name && others.some((other) => work.names[other]?.toLowerCase() === name.toLowerCase());
  change(() => (work.names[hand] = name), isTaken ? "Two hands have this name, so they will be one writer." : "Named.");
}

function unusedHand() {
  const used = [...work.hands, ...pile.map((own) => own.hand ?? 0), ...Object.keys(work.names).map(Number)];
  return used.reduce((a, b) => Math.max(a, b)) + 1;
}

// Drawing. Elements are made once and only rearranged, which keeps a thousand documents quick.

const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const cards = pile.map(newCard);
const sections = new Map();
const firstSizes = new Map();
for (const own of pile) firstSizes.set(own.hand, (firstSizes.get(own.hand) ?? 0) + 1);

function newCard(own, index) {
  const card = copyOf("card-template");
  card.dataset.index = index;
  card.title = own.title;
  card.querySelector("bdi").textContent = own.title;
  card.querySelector("img").src = source(own.lines);
  card.querySelector("img").onclick = () => zoom(index);
  card.querySelector("input").onchange = () => tick(index);
  card.querySelector(".move").onclick = () => askWhereToMove(withTicked(index));
  card.ondragstart = (event) => event.dataTransfer.setData("application/x-scribal", index);
  return card;
}

function sectionOf(hand) {
  if (sections.has(hand)) return sections.get(hand);
  const section = copyOf("hand-template");
  const name = section.querySelector(".name");
  section.dataset.hand = hand;
  section.classList.toggle("aside", hand === ASIDE);
  name.placeholder = `hand ${hand}`;
  name.oninput = () => localStorage.setItem(storageKey, JSON.stringify(withName(hand, name.value.trim())));
  name.onchange = () => rename(hand, name.value.trim());
  name.onkeyup = (event) => event.key === "Enter" && section.querySelector(".card").focus();
  section.querySelector(".join").onclick = () => askWhatToJoin(hand);
  section.ondragover = (event) => {
    event.preventDefault();
    section.classList.add("target");
  };
  section.ondragleave = () => section.classList.remove("target");
  section.ondrop = (event) => {
    event.preventDefault();
    section.classList.remove("target");
    const index = event.dataTransfer.getData("application/x-scribal");
    if (index !== "") move(withTicked(Number(index)), hand);
  };
  sections.set(hand, section);
  return section;
}

// A name that is still being typed survives a reload too.
const withName = (hand, name) => ({ ...work, names: { ...work.names, [hand]: name } });

// Larger hands come first, by their size as sorted, so that they do not change places as documents are moved.
function inOrder(hands) {
  const size = (hand) => (hand === ASIDE ? -1 : (firstSizes.get(hand) ?? 0));
  return [...hands].sort((a, b) => size(b) - size(a) || a - b);
}

function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  });
}

function draw(message = "") {
  const members = membersByHand();
  const hands = inOrder(new Set([...members.keys(), ASIDE]));
  for (const hand of hands) {
    const section = sectionOf(hand);
    const own = members.get(hand) ?? [];
    section.querySelector(".name").value = work.names[hand] ?? "";
    section.querySelector(".count").textContent = own.length;
    arrange(section.querySelector(".cards"), own.map((index) => cards[index]));
  }
  arrange(byId("hands"), hands.map(sectionOf));
  cards.forEach((card, index) => {
    card.classList.toggle("doubtful", isDoubtful(index));
    card.classList.toggle("selected", ticked.has(index));
    card.querySelector("input").checked = ticked.has(index);
    const mark = isMoved(index) ? "moved" : isDoubtful(index) ? "doubtful" : "";
    if (card.querySelector(".mark").textContent !== mark) card.querySelector(".mark").textContent = mark;
  });
  const doubtful = [...pile.keys()].filter(isDoubtful).length;
  const totals = `${counted(pile.length, "document")} in ${counted(hands.length - 1, "hand")}, ${doubtful} doubtful.`;
  byId("status").textContent = `${totals} ${message}`;
  byId("undo").disabled = !earlier.length;
  byId("move-selected").disabled = !ticked.size;
  byId("folder").value = pileFolder();
}

function tick(index) {
  if (!ticked.delete(index)) ticked.add(index);
  draw();
}

const withTicked = (index) => (ticked.has(index) ? [...ticked] : [index]);

// Zooming.

let zoomed = 0;

function zoom(index) {
  zoomed = index;
  const own = pile[index];
  const hand = work.hands[index];
  const typical = hand === ASIDE ? undefined : typicalOf(membersByHand().get(hand).filter((other) => other !== index));
  byId("zoom-title").textContent = own.title;
  byId("zoom-remark").textContent = own.remark || `In ${nameOf(hand)}${isDoubtful(index) ? ", but doubtful" : ""}`;
  byId("zoom-lines").src = source(own.lines);
  byId("zoom-page").src = source(own.page);
  byId("comparison").hidden = typical === undefined;
  if (typical !== undefined) {
    byId("typical-title").textContent = `To compare, from the same hand: ${pile[typical].title}`;
    byId("typical-lines").src = source(pile[typical].lines);
  }
  if (!byId("zoom").open) byId("zoom").showModal();
}

const typicalOf = (members) => members.findLast((index) => !isMoved(index)) ?? members.at(-1);

function neighbour(index, step) {
  const shown = [...document.querySelectorAll("#hands .card")];
  return Number((shown[shown.indexOf(cards[index]) + step] ?? cards[index]).dataset.index);
}

// Up and down go to the nearest card of the row above or below.
function cardInNextRow(index, step) {
  const from = cards[index].getBoundingClientRect();
  let nearest = cards[index];
  let least = Infinity;
  for (const card of cards) {
    const place = card.getBoundingClientRect();
    const down = step * (place.top - from.top);
    const distance = 10 * down + Math.abs(place.left - from.left);
    if (down > from.height / 2 && distance < least) [nearest, least] = [card, distance];
  }
  return nearest;
}

// Choosing a hand.

// The hands of the documents that are most like these come first.
function likeliestFirst(indices, hands) {
  const ranked = indices.flatMap((index) => pile[index].nearest.map((other, rank) => [rank, work.hands[other]]));
  const likely = ranked.sort((a, b) => a[0] - b[0]).map(([, hand]) => hand);
  return [...new Set([...likely, ...inOrder(hands)])];
}

function pick(title, indices, extras, chosen) {
  const members = membersByHand();
  const isOther = (hand) => hand !== ASIDE && indices.some((index) => work.hands[index] !== hand);
  const hands = likeliestFirst(indices, members.keys()).filter(isOther);
  const choices = hands.map((hand) => ({ hand, label: nameOf(hand), typical: typicalOf(members.get(hand)) }));
  const button = (choice) => {
    const element = document.createElement("button");
    element.textContent = choice.label;
    if (choice.typical !== undefined) {
      element.append(Object.assign(new Image(), { alt: "", src: source(pile[choice.typical].lines) }));
    }
    element.onclick = () => {
      byId("picker").close();
      chosen(choice.hand);
    };
    return element;
  };
  const list = () => {
    const typed = byId("filter").value.trim().toLowerCase();
    const isExact = (choice) => [choice.label.toLowerCase(), String(choice.hand)].includes(typed);
    const found = [...extras, ...choices].filter((choice) => isExact(choice) || choice.label.toLowerCase().includes(typed));
    found.sort((a, b) => isExact(b) - isExact(a));
    byId("choices").replaceChildren(...found.slice(0, MOST_CHOICES).map(button));
    if (found.length > MOST_CHOICES) byId("choices").append(`Type to find the other ${found.length - MOST_CHOICES}.`);
  };
  byId("picker-title").textContent = title;
  byId("filter").value = "";
  byId("filter").oninput = list;
  list();
  byId("picker").showModal();
}

function askWhereToMove(indices) {
  const what = indices.length === 1 ? pile[indices[0]].title : counted(indices.length, "document");
  const extras = [{ hand: unusedHand(), label: "A new hand" }, { hand: ASIDE, label: "Set aside" }];
  pick(`Move ${what} to`, indices, extras, (hand) => {
    const next = neighbour(indices.at(-1), 1); // the review goes on where it was
    move(indices, hand);
    if (byId("zoom").open) zoom(next);
    else cards[next].focus();
  });
}

function askWhatToJoin(hand) {
  if (hand === ASIDE) return;
  pick(`Join ${nameOf(hand)} to`, membersByHand().get(hand), [], (other) => {
    join(hand, other);
    sectionOf(other).querySelector(".card").focus();
  });
}

// The manifest. It is saved to the browser's folder for downloads, so its paths must be absolute.

function pileFolder() {
  if (work.folder) return work.folder;
  if (location.protocol !== "file:" || /^([A-Za-z]:)?\//.test(data.folder)) return data.folder;
  const address = new URL(`${data.folder.split("/").map(encodeURIComponent).join("/")}/`, location.href);
  const path = decodeURIComponent(address.pathname).replace(/^\/(?=[A-Za-z]:)/, "");
  return (address.host ? `//${address.host}` : "") + path.slice(0, -1);
}

// As in Scribal's other tables, an apostrophe keeps a spreadsheet from running a cell as a formula.
const cell = (value) => `"${String(value ?? "").replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

function manifest() {
  const folder = pileFolder().replace(/[\\/]$/, "");
  const rows = [];
  pile.forEach((own, index) => {
    const hand = work.hands[index];
    if (hand === ASIDE) return;
    // The default names the pile too, or the first hands of two piles would be one writer in a gallery.
    const writer = work.names[hand] || `hand ${hand} of ${data.pile} (${data.identity.slice(0, 4)})`;
    rows.push(...own.rows.map((row) => ({ ...row, writer, path: `${folder}/${row.path}` })));
  });
  const header = COLUMNS.filter((column, place) => place < 2 || rows.some((row) => column in row));
  const lines = [header.join(","), ...rows.map((row) => header.map((column) => cell(row[column])).join(","))];
  return `\uFEFF${lines.join("\r\n")}\r\n`;
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([manifest()], { type: "text/csv" }));
  link.download = "hands.csv";
  link.click();
  draw("Next: scribal enroll hands.csv --gallery YOUR.gallery");
}

// Keys and buttons.

function actionsOnCard(index) {
  return {
    arrowleft: () => cards[neighbour(index, -1)].focus(),
    arrowright: () => cards[neighbour(index, 1)].focus(),
    arrowup: () => cardInNextRow(index, -1).focus(),
    arrowdown: () => cardInNextRow(index, 1).focus(),
    enter: () => zoom(index),
    " ": () => tick(index),
    m: () => askWhereToMove(withTicked(index)),
    n: () => sectionOf(work.hands[index]).querySelector(".name").select(),
    j: () => askWhatToJoin(work.hands[index]),
    z: () => {
      undo();
      cards[index].focus();
    },
  };
}

function actionsFor(target) {
  if (target === byId("filter")) return { enter: () => byId("choices").querySelector("button")?.click() };
  if (byId("picker").open || target.type === "text") return {};
  if (byId("zoom").open) {
    return { arrowleft: byId("previous").onclick, arrowright: byId("next").onclick, m: byId("zoom-move").onclick };
  }
  const card = target.closest(".card");
  if (card) return actionsOnCard(Number(card.dataset.index));
  return { z: undo, arrowright: () => document.querySelector("#hands .card")?.focus() };
}

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const action = actionsFor(event.target)[key];
  if (!action || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  action();
};

byId("previous").onclick = () => zoom(neighbour(zoomed, -1));
byId("next").onclick = () => zoom(neighbour(zoomed, 1));
byId("zoom-move").onclick = () => askWhereToMove([zoomed]);
byId("zoom").onclose = () => cards[zoomed].focus();
byId("move-selected").onclick = () => askWhereToMove([...ticked]);
byId("undo").onclick = undo;
byId("reset").onclick = () => change(() => (work = asSorted()), "Back to the start. Undo brings your work back.");
byId("download").onclick = download;
byId("folder").onchange = (event) => change(() => (work.folder = event.target.value.trim()), "Folder changed.");

// Another tab with the same page.
window.onstorage = (event) => {
  if (event.key !== storageKey) return;
  work = savedWork() ?? asSorted();
  draw();
};

draw();
