// Draws DingTalk's built-in template from the variables that the product sent.
import { el, ticketLink } from "./dom.js";

/** `press(label)` is called when one of its buttons is used. */
export function drawCard({ title, markdown, tips, sys_full_json_obj }, press) {
  const paragraph = (line) =>
    ticketLink(line) ?? el("p", {}, ...line.split("**").map((part, n) => (n % 2 ? el("strong", {}, part) : part)));
  const button = ({ text, color }) =>
    el("button", { className: color === "blue" ? "primary_filled" : "", onclick: () => press(text) }, text);
  return el(
    "article",
    { className: "card" },
    el("header", {}, el("h3", {}, title)),
    el(
      "div",
      { className: "body" },
      ...markdown.replaceAll(/<a atId=[^>]+>([^<]*)<\/a>/g, "@$1").split("\n\n").map(paragraph),
      ...JSON.parse(sys_full_json_obj).msgButtons.map(button),
      tips && el("p", { className: "notation grey" }, tips),
    ),
  );
}
