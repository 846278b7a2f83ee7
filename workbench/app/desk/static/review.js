// The review flow: the lead answers an item, and only then sees what the experts and the judge said.
import { button, counted, el, fill, titled } from "./dom.js";
import { createFrame } from "./frame.js";
import { bindKeys, keyList } from "./keys.js";
import { createOutbox, post } from "./outbox.js";
import { createPanel } from "./panel.js";
import { createTranscript } from "./transcript.js";

const CAUSES = { J: "judge wrong", L: "label wrong", R: "rubric unclear" };
const AHEAD = 8;

function keepInAddress(item) {
  const address = new URL(location);
  if (!item || address.searchParams.get("mode") !== "rule") return;
  for (const [name, value] of Object.entries({ conversation: item.conversation_id, turn: item.turn, on: item.dimension }))
    value ? address.searchParams.set(name, value) : address.searchParams.delete(name);
  history.replaceState({}, "", address);
}

// `disputes` come worst first, and `start` is the one to open. With `judging` they are a judge's disagreements, else the experts'.
export default function mount(root, { disputes, start, dimensions, judging, waiting, ...who }) {
  const frame = createFrame(root);
  frame.element.classList.add("review");
  const transcript = createTranscript();
  const panel = createPanel(frame, { onChange, onFocus: () => {} });
  const reveal = el("div.reveal", { tabindex: 0, role: "group", "aria-label": "What the others said" });
  const marks = el("div.marks", { role: "group", "aria-label": "What caused it?" });
  panel.element.lastElementChild.before(reveal, marks);
  const [title, tally] = [el("span.id"), el("span.tally")];
  const outbox = createOutbox("/review/decide", who, {
    request: () => ({}),
    onReply: ({ refused }) => refused.length && frame.tell(refused.join(" "), 12),
    onStatus: frame.showStatus,
    signal: frame.signal,
  });

  const keyOf = (each) => JSON.stringify([each.conversation_id, each.turn, each.dimension]);
  const unsent = new Set(outbox.pending().map(keyOf));
  const blank = { value: null, note: "", cause: null, anchor: false, send_back: false, saw_judge: judging };
  const items = disputes.filter((each) => !unsent.has(keyOf(each))).map((each) => ({ ...each, ...blank }));
  const cards = new Map();
  const undoable = [];
  let at = 0;
  let item = null;

  async function fetchAhead() {
    const ids = [...new Set(items.slice(at, at + AHEAD).map((each) => each.conversation_id))].filter((id) => !cards.has(id));
    if (!ids.length) return;
    for (const id of ids) cards.set(id, undefined);
    const found = await post("/review/cards", who, ids).catch(() => null);
    if (frame.signal.aborted) return;
    for (const id of ids) found ? cards.set(id, found.find((card) => card.id === id) ?? null) : cards.delete(id);
    if (!found) setTimeout(fetchAhead, 2000);
    else if (!item) show(at);
  }

  function show(index) {
    at = Math.max(0, Math.min(index, items.length));
    const card = cards.get(items[at]?.conversation_id);
    if (card === null) return items.splice(at, 1), show(at);
    item = card ? items[at] : null;
    title.textContent = item ? [item.conversation_id, item.turn && `turn ${item.turn}`, titled(item.dimension)].filter(Boolean).join(" · ") : "";
    keepInAddress(item);
    tally.textContent = item ? `${(at + 1).toLocaleString("en")} of ${waiting.toLocaleString("en")}` : "";
    fetchAhead();
    if (!items[at]) {
      const left = waiting - items.filter((each) => each.value !== null || each.send_back).length;
      const next = left > 0 ? `Reload the page for the ${counted(left, "item")} still waiting.` : "Nothing else waits here.";
      return frame.showEmpty("That was the last one", `Your rulings enter the next version that you freeze. ${next}`);
    }
    if (!item) return frame.showEmpty("Fetching the conversation…", "");
    if (!transcript.element.isConnected) fill(frame.stage, transcript.element, panel.element), frame.rest();
    transcript.show(card);
    panel.show([item], dimensions);
    draw();
  }

  function draw() {
    const answered = item.value !== null;
    const verdicts = answered && item.saw_judge ? item.verdicts : [];
    panel.element.classList.toggle("answered", answered);
    transcript.highlight([item.turn, ...verdicts.flatMap((each) => each.cited)].filter(Boolean));
    if (!answered) return fill(reveal), fill(marks);
    const said = (name, value, words) =>
      el("li", {}, el("span", { dir: "auto" }, name), el(value === item.value ? "b.same" : "b", { dir: "auto" }, value), words && el("p", { dir: "auto" }, words));
    const toggle = (key, label, on) => button(".mark", key, label, () => run(key), { "aria-pressed": on });
    fill(
      reveal,
      el("ul.said.own", {}, said(`Your answer on ${titled(item.dimension)}`, item.value)),
      el("h3", {}, "Experts"),
      el("ul.said", {}, item.labels.map((each) => said(each.labeler, each.value, each.note)), item.ruling && said(`Ruled by ${item.ruling.by}`, item.ruling.value, item.ruling.note)),
      item.verdicts.length > 0 && el("h3", {}, "Judge"),
      el("ul.said", {}, verdicts.map((each) => said(each.judge, each.value, each.reason))),
      item.verdicts.length > 0 && !item.saw_judge && button(".quiet", "V", "Show what the judge said", () => run("V")),
    );
    fill(marks, Object.entries(CAUSES).map(([key, cause]) => toggle(key, titled(cause), item.cause === cause)), toggle("A", "Make this an anchor", item.anchor));
    frame.announce(`Experts said ${item.labels.map((each) => each.value).join(", ")}. ${verdicts.map((each) => `${each.judge} said ${each.value}.`).join(" ")}`);
  }

  function save(typing) {
    const { conversation_id, turn, dimension, text_hash, value, note, cause, anchor, send_back, saw_judge } = item;
    const wording = dimensions[dimension].wording;
    outbox.add({ conversation_id, turn, dimension, text_hash, wording, value, note, cause, anchor, send_back, saw_judge }, typing && keyOf(item));
  }

  function change(fields) {
    undoable.push({ item, before: Object.fromEntries(Object.keys(fields).map((name) => [name, item[name]])) });
    Object.assign(item, fields);
    save();
    draw();
  }

  function onChange(_, before, typing) {
    if (item.value === "unsure") return (item.value = before), sendBack();
    // A number counts once it is whole, or its first digit would already reveal the others' answers.
    if (typing && (item.value !== before || item.value === null)) return;
    if (item.value !== before) undoable.push({ item, before: { value: before } });
    save(typing);
    if (!typing) draw();
  }

  function sendBack() {
    change({ send_back: true, value: null, anchor: false });
    frame.tell("Sent back to the experts.");
    queueMicrotask(() => show(at + 1));
  }

  function next() {
    if (panel.element.classList.contains("answered")) return show(at + 1);
    if (!panel.complete()) return frame.tell("Answer first, or press S to skip.");
    undoable.push({ item, before: { value: null } });
    save();
    draw();
  }

  function skip() {
    if (!panel.element.classList.contains("answered")) item.value = null;
    show(at + 1);
  }

  function undo() {
    const last = undoable.pop();
    if (!last) return frame.tell("There is nothing to undo.");
    Object.assign(last.item, last.before);
    show(items.indexOf(last.item));
    save();
  }

  function anchor() {
    if (item.held_out) return frame.tell("This conversation is kept for proving fixes, so it cannot be an anchor.", 5);
    change({ anchor: !item.anchor });
    if (item.anchor) frame.tell("Picked. Re-anchor will try it, or add it to the rubric now under Rulings.");
  }

  const afterAnswer = [
    ...Object.entries(CAUSES).map(([key, cause]) => ({ keys: [key], does: `Cause: ${cause}`, run: () => change({ cause: item.cause === cause ? null : cause }) })),
    { keys: ["A"], does: "Make this an anchor", run: anchor },
    { keys: ["V"], does: "Show what the judge said", run: () => item.verdicts.length && ((item.saw_judge = true), save(), draw()) },
  ];
  const onItem = [
    ...panel.commands.filter(({ keys }) => !/^(U|Arrow)/.test(keys[0])),
    { keys: ["B"], matches: /^U$/, does: "Send back to the experts", run: sendBack },
    { keys: ["Enter"], does: "Next item", run: next },
    { keys: ["S"], does: "Skip", run: skip },
    { keys: ["T"], does: "Open or fold all tool calls and passages", run: () => transcript.unfold() },
  ];
  const always = [
    { keys: ["Z", "Backspace"], matches: /^Ctrl\+Z$/, does: "Undo", run: undo },
    { keys: ["P"], does: "Previous item", run: () => show(at - 1) },
    { keys: ["?"], does: "This list", run: () => frame.open("Keys", keyList([...onItem, ...afterAnswer, ...always])) },
  ];
  const commands = () => [...(item ? onItem : []), ...(item && item.value !== null ? afterAnswer : []), ...always];
  const run = (key) => commands().find(({ keys }) => keys.includes(key))?.run(key);
  const action = (spec, key, label) => button(spec, key, label, () => run(key));
  bindKeys(frame, commands);

  fill(frame.head, el("h1", {}, "What is your answer?"), title, tally, action(".quiet.for-keys", "?", "Keys"));
  fill(frame.actions, action(".quiet", "B", "Send back"), action(".quiet", "Z", "Undo"), action(".quiet", "S", "Skip"), action(".primary", "Enter", "Next"));
  // The sentence and the filters above take more or fewer lines, with the window's width.
  const fit = new ResizeObserver(() => frame.element.style.setProperty("--above", `${frame.element.getBoundingClientRect().top}px`));
  for (const each of [document.body, root.getRootNode().host.closest('[data-testid="stVerticalBlock"]')]) fit.observe(each);
  frame.signal.addEventListener("abort", () => fit.disconnect());
  outbox.ask();
  show(start);
  return frame.stop;
}
