// Draws WeCom's template card and its markdown, from what the product sent.
import { el, ticketLink } from "./dom.js";

const STYLES = { 1: "primary_filled", 3: "danger" };

/** `press(label, form)` is called when one of its buttons is used. */
export function drawCard({ main_title, quote_area, sub_title_text, horizontal_content_list = [], button_selection, button_list }, press) {
  const choice = button_selection && el("select", {}, ...button_selection.option_list.map(({ text }) => el("option", {}, text)));
  const row = ({ keyname, value }) => el("p", { className: "row" }, el("span", {}, keyname), value);
  const button = ({ text, style }) =>
    el("button", { className: STYLES[style] ?? "", onclick: () => press(text, choice ? { reason: choice.value } : {}) }, text);
  return el(
    "article",
    { className: "card wecom" },
    el("header", {}, el("h3", {}, main_title.title), main_title.desc && el("p", { className: "grey" }, main_title.desc)),
    el(
      "div",
      { className: "body" },
      quote_area && el("blockquote", {}, quote_area.quote_text),
      el("p", {}, sub_title_text),
      ...horizontal_content_list.map(row),
      choice && el("label", { className: "row" }, el("span", {}, button_selection.title), choice),
      ...button_list.map(button),
    ),
  );
}

export function drawMarkdown(markdown) {
  const bold = (line) => line.split("**").map((part, n) => (n % 2 ? el("strong", {}, part) : part));
  const draw = (line) =>
    ticketLink(line) ??
    (line.startsWith("> ")
      ? el("blockquote", {}, line.slice(2))
      : el("p", { className: /^#\w{6}$/.test(line) ? "code" : "" }, ...bold(line)));
  const lines = markdown.split("\n").map((line) => line.trim());
  return el("div", { className: "bubble" }, ...lines.filter(Boolean).map(draw));
}
