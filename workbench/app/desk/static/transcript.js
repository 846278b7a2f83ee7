// A conversation as a chat. Its `html` was made by cards.py, which lets no markup of the user's through.
import { counted, el, fill, titled } from "./dom.js";

const SPEAKERS = { user: "User", assistant: "Assistant", agent: "Human agent", note: "Internal note" };
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

// With `onPoint`, each turn offers to be marked as the one where the conversation went wrong.
export function createTranscript({ onPoint } = {}) {
  const element = el("section.transcript", { tabindex: 0, "aria-label": "Conversation" });
  let turns = new Map();
  let unfolded = false;
  let revealed = null;

  function show(card) {
    turns = new Map();
    revealed = null;
    const names = new Map();
    const chat = el("div.chat", { "data-conversation-id": card.id });
    for (const [key, text] of Object.entries(card.given)) {
      chat.append(
        key === "tools" ? fold("block", "Available tools", text) : fold("given", titled(key), text, true),
      );
    }
    for (const message of card.messages) {
      if (message.turn && !turns.has(message.turn)) {
        turns.set(message.turn, chat.appendChild(turnBox(message.turn, onPoint)));
      }
      (turns.get(message.turn) ?? chat).append(...parts(message, names));
    }
    fill(element, chat).scrollTop = 0;
    if (unfolded) unfold(true);
  }

  function highlight(numbers) {
    for (const [number, box] of turns) box.ariaCurrent = numbers.includes(number) ? "step" : null;
    // Between questions on one turn, the reader keeps their place.
    if (numbers[0] !== revealed) reveal(numbers[0]);
  }

  function reveal(number) {
    const box = turns.get(number);
    if (!box || !element.clientHeight) return;
    revealed = number;
    // What comes before the first turn is worth reading too.
    const fits = box.offsetTop + box.offsetHeight < element.clientHeight;
    const spare = Math.max(element.clientHeight - box.offsetHeight, 16);
    element.scrollTop = fits || number === 1 ? 0 : box.offsetTop - spare / 2;
  }

  function point(number) {
    for (const [each, box] of turns) {
      const textContent = each === number ? "Went wrong here" : "Mark as where it went wrong";
      Object.assign(box.querySelector(".point"), { textContent, ariaPressed: each === number });
    }
  }

  function unfold(open = !unfolded) {
    unfolded = open;
    for (const details of element.querySelectorAll("details.tool, details.context")) details.open = open;
  }

  return { element, show, highlight, reveal, point, unfold };
}

function turnBox(number, onPoint) {
  const point = onPoint && el("button.point", { type: "button", onclick: () => onPoint(number) });
  const head = el("div.turn-head", {}, `Turn ${number}`, point);
  return el("div.turn", { role: "group", "aria-label": `Turn ${number}`, "data-turn": number }, head);
}

function parts(message, names) {
  const { role, calls = [], context = [], blocks = [] } = message;
  for (const call of calls) names.set(call.id, call.name);
  const tool = message.name || names.get(message.answers);
  return [
    context.length > 0 &&
      fold("context", `Retrieved ${counted(context.length, "passage")}`, context.join("\n\n")),
    role === "system" && fold("system", "System prompt", message.text),
    role === "tool" && fold("tool", tool ? `Result of ${tool}` : "Tool result", message.text),
    role in SPEAKERS && (message.html || !(calls.length + blocks.length)) && bubble(message),
    ...blocks.map((block) => fold("block", "Content that is not text", block)),
    ...calls.map((call) => fold("tool", `Calls ${call.name}`, call.arguments ?? "")),
  ].filter(Boolean);
}

function bubble(message) {
  const body = el("div.bubble");
  body.innerHTML = message.html || "<p><i>Empty message</i></p>";
  body.dir = direction(body.textContent);
  const speaker = SPEAKERS[message.role] + (message.name ? ` · ${message.name}` : "");
  return el(`div.message.${message.role}`, {}, el("div.speaker", {}, speaker), body);
}

// By most words, since the browser's own rule is fooled by a leading order number.
function direction(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.split(/\s+/).filter((word) => /\p{L}/u.test(word));
  const plain = words.filter((word) => !/\d/.test(word));
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= plain.length ? "rtl" : "ltr";
}

// The text enters the page only when it is opened, so that a long result costs nothing until then.
function fold(kind, title, text, open = false) {
  const lines = text.split("\n").length;
  const size = lines > 20 && el("span.size", {}, counted(lines, "line"));
  const glimpse = el("span.glimpse", { dir: "auto" }, text.slice(0, 240));
  const details = el(`details.fold.${kind}`, {}, el("summary", {}, el("b", {}, title), size, glimpse));
  const load = () => {
    if (details.childElementCount > 1) return;
    details.append(el("pre", { dir: "auto", tabindex: 0 }, indented(text) || "Empty"));
  };
  details.addEventListener("toggle", load);
  details.open = open;
  if (open) load();
  return details;
}

// Moves only white space: parsing and printing would round long numbers and drop repeated keys.
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    depth += { "{": 1, "[": 1, "}": -1, "]": -1 }[token] ?? 0;
    if (["{", "[", ","].includes(token)) return token + line();
    if (["}", "]"].includes(token)) return line() + token;
    return token === ":" ? ": " : token.trim();
  });
}
