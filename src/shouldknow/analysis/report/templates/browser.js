"use strict";
// Users' text only ever enters the page as text nodes, and only one page of items is drawn at a time.
const PAGE = 20;
const LONG_TEXT = 900;
const AROUND = 60;

const [{ looks, headings, linkPrefix }, rows] = JSON.parse(document.getElementById("data").textContent);
const items = rows.map(([id, pieces, query, label, truth, leftOut, confidence, f1, risk, flags, findings, tags, link]) => (
  { id, pieces, query, label, truth, leftOut, confidence, f1, risk, flags, findings, tags, link }
));
const form = document.getElementById("filters");
const list = document.getElementById("list");
const orders = {
  f1: (a, b) => (a.f1 ?? 2) - (b.f1 ?? 2),
  risk: (a, b) => (b.risk ?? -1) - (a.risk ?? -1),
  confidence: (a, b) => (a.confidence ?? 2) - (b.confidence ?? 2),
};
let chosen = items;
let first = 0;
let terms = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const textOf = (item) => item.pieces.filter((piece) => typeof piece === "string").join("");
const percent = (share) => `${Math.round(100 * share)}%`;
const outcomeOf = (item) => (item.leftOut ? "unknown" : item.truth === item.label ? "right" : "wrong");

// In lower case and without accents. Unicode does not take the stroke of these letters for one.
const STROKED = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i" };
const folded = (text) => (
  text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replace(/[øłđħı]/g, (letter) => STROKED[letter]).normalize()
);

function searchable(item) {
  const reasons = item.flags.map(([, reason]) => reason);
  item.searchable ??= folded([item.id, textOf(item), item.query, ...reasons, ...item.tags].join("\n"));
  return item.searchable;
}

// An unmarked stretch of a long text, less what lies far from its ends and from the first word searched for.
function abridged(text) {
  if (text.length < 3 * AROUND) return text;
  const match = terms.map((term) => folded(text).indexOf(term)).find((at) => at >= 0);
  const middle = match === undefined ? "" : `${text.slice(Math.max(0, match - AROUND), match + AROUND)}[…]`;
  const head = text.slice(0, AROUND).replace(/\s\S{0,20}$/, "");
  const tail = text.slice(-AROUND).replace(/^\S{0,20}\s/, "");
  return `${head} […]${middle} ${tail}`;
}

// The marked pieces that a folded text keeps: the entities, people's first passages, and a few of the model's.
function foldedLooks() {
  const room = { subject: Infinity, object: Infinity, people: 40, model: 5, unread: 0 };
  const owners = { known: "people", missed: "people", opposed: "people", spurious: "model", evidence: "model" };
  return (look) => room[owners[look] ?? look]-- > 0;
}

function drawText(item, whole) {
  const paragraph = element("p", whole ? "sentence" : "sentence folded");
  const kept = whole ? () => true : foldedLooks();
  const shown = whole ? (text) => text : abridged;
  let plain = item.pieces[0];
  for (let n = 1; n < item.pieces.length; n += 3) {
    const [number, text, after] = item.pieces.slice(n, n + 3);
    const [look, tag] = looks[number];
    if (kept(look)) {
      const span = element("span", `sk-${look}`, text);
      if (tag) span.dataset.tag = tag;
      paragraph.append(shown(plain), span);
      plain = after;
    } else {
      plain += text + after;
    }
  }
  paragraph.append(shown(plain));
  paragraph.dir = "auto";
  return paragraph;
}

function drawItem(item) {
  let whole = textOf(item).length <= LONG_TEXT;
  let text = drawText(item, whole);
  const card = element("div", "item", ...(item.query ? [element("p", "query", item.query)] : []), text);
  if (!whole) {
    const button = element("button", "", "Show the whole text and all its marks");
    button.onclick = () => {
      whole = !whole;
      text.replaceWith((text = drawText(item, whole)));
      button.textContent = whole ? "Show less" : "Show the whole text and all its marks";
      if (!whole) card.scrollIntoView({ block: "nearest" });
    };
    card.append(button);
  }
  for (const [kind, reason] of item.flags) card.append(element("p", "", element("b", "", `${headings[kind]}. `), reason));
  const facts = [
    item.id,
    `says ${item.label}${item.confidence === null ? "" : ` (${percent(item.confidence)} sure)`}`,
    item.leftOut && item.truth !== null && `labelled ${item.truth}`,
    { unknown: `not scored (${item.leftOut})`, right: "right", wrong: `really ${item.truth}` }[outcomeOf(item)],
    item.f1 !== null && `${list.dataset.measure} ${item.f1.toFixed(2)}`,
    item.risk !== null && `risk of error ${percent(item.risk)}`,
    ...item.tags,
  ];
  const task = item.link === null ? [] : [" · ", Object.assign(element("a", "", "Open the task"), { href: linkPrefix + item.link })];
  card.append(element("p", "note", facts.filter(Boolean).join(" · "), ...task));
  return card;
}

function draw() {
  const last = Math.min(first + PAGE, chosen.length);
  const [from, to, of] = [first + 1, last, chosen.length].map((count) => count.toLocaleString("en"));
  list.replaceChildren(...chosen.slice(first, last).map(drawItem));
  document.getElementById("shown").textContent = chosen.length ? `${from}–${to} of ${of}` : "No item matches";
  document.getElementById("previous").disabled = first === 0;
  document.getElementById("next").disabled = last === chosen.length;
}

function filter() {
  const { search, flag, label, outcome, finding, order } = Object.fromEntries(new FormData(form));
  terms = folded(search).split(/\s+/).filter(Boolean);
  chosen = items.filter((item) => (
    (!flag || item.flags.some(([kind]) => flag === "any" || kind === flag))
    && (!label || item.label === label)
    && (!outcome || outcomeOf(item) === outcome)
    && (!finding || item.findings.includes(Number(finding)))
    && terms.every((term) => searchable(item).includes(term))
  ));
  if (order) chosen.sort(orders[order]);
  first = 0;
  draw();
}

function turn(pages) {
  first += pages * PAGE;
  draw();
  document.getElementById("items").scrollIntoView();
}

for (const label of [...new Set(items.map((item) => item.label))].sort()) form.elements.label.add(new Option(label, label));
for (const link of document.querySelectorAll("a[data-flag], a[data-finding], a[data-outcome]")) {
  link.onclick = () => {
    form.reset();
    for (const [name, value] of Object.entries(link.dataset)) form.elements[name].value = value;
    filter();
  };
}
form.oninput = filter;
form.onsubmit = (event) => event.preventDefault();
document.getElementById("previous").onclick = () => turn(-1);
document.getElementById("next").onclick = () => turn(1);
filter();
