// Colours and completions for advice. The server supplies the words, and alone judges the text.

import { HighlightStyle, StreamLanguage, highlightCode, tags } from "./vendor/components.js";
import { make } from "./common.js";

const STYLES = { keyword: "keyword", action: "atom", function: "typeName", value: "variableName" };

let kinds = new Map();
let options = [];
let labels = [];

export function learnWords({ words, rules }) {
  // A value and an action may share a name, and differ in case by custom.
  kinds = new Map([...words.map(([word, kind]) => [word.toLowerCase(), kind]), ...words]);
  options = words.map(([label, type, detail]) => ({ label, type, detail, boost: type === "function" ? -1 : 0 }));
  labels = rules.map(({ name }) => ({ label: name, type: "rule" }));
}

export const advice = StreamLanguage.define({
  token(stream) {
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^("[^"]*"|'[^']*')/)) return "string";
    if (stream.match(/^[\p{L}\p{N}_]+(?=\s*:\s*(\p{L}+\s|$))/u)) return "labelName";
    if (stream.match(/^(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?/i)) return "number";
    const word = stream.match(/^[\p{L}\p{N}_]+/u)?.[0];
    if (word) return STYLES[kinds.get(word) ?? kinds.get(word.toLowerCase())];
    stream.next();
    return null;
  },
  languageData: { commentTokens: { line: "#" } },
});

export const colours = HighlightStyle.define([
  { tag: tags.keyword, class: "keyword" },
  { tag: tags.atom, class: "action" },
  { tag: [tags.number, tags.string], class: "literal" },
  { tag: tags.labelName, class: "label" },
  { tag: tags.comment, class: "comment" },
]);

export function complete(context) {
  if (context.matchBefore(/#.*/)) return null;
  const word = context.matchBefore(/(?<![\d.])[\p{L}_][\p{L}\p{N}_]*(\["[^"\]]*)?/u);
  if (!word && !context.explicit) return null;
  // A list that offers only what is already there would hide the messages below it.
  const typed = word?.text.toLowerCase();
  const goesOn = () => options.some(({ label }) => label.length > typed.length && label.toLowerCase().startsWith(typed));
  if (!context.explicit && kinds.has(typed) && (kinds.get(typed.toUpperCase()) === "keyword" || !goesOn())) return null;
  const namesRule = context.matchBefore(/\b(forget\s+([^\s,;]+\s*,\s*)*|(to|from)\s+)[^\s,;]*/i);
  return { from: word?.from ?? context.pos, options: namesRule ? [...labels, ...options] : options };
}

/** Advice as coloured text, outside the editor. */
export function highlighted(text) {
  const parts = [];
  const put = (piece, classes) => parts.push(classes ? make(`span.${classes}`, piece) : piece);
  highlightCode(text, advice.parser.parse(text), colours, put, () => parts.push("\n"));
  return parts;
}
