// Draws a card from the JSON that the product sent to Feishu.
import { el, ticketLink } from "./dom.js";

/** `press(label, formValues, confirmation)` is called when one of its buttons is used. */
export function drawCard({ header, body }, press) {
  const all = (elements) => elements.map(draw);
  const kinds = {
    div: ({ text }) =>
      el("p", { className: [text.text_size, text.text_color].filter(Boolean).join(" ") }, text.content),
    markdown: ({ content }) => ticketLink(content),
    column_set: ({ columns }) => el("div", { className: "columns" }, ...all(columns)),
    column: ({ elements }) => el("div", {}, ...all(elements)),
    input: ({ name, required, max_length, placeholder }) =>
      el("input", {
        name,
        required: Boolean(required),
        maxLength: max_length,
        placeholder: placeholder.content,
        autocomplete: "off",
      }),
    button: (button) =>
      el(
        "button",
        { className: button.type, onclick: button.form_action_type ? null : () => press(button.text.content, {}, button.confirm) },
        button.text.content,
      ),
    form: ({ elements }) =>
      el(
        "form",
        {
          onsubmit(event) {
            event.preventDefault();
            const submit = elements.find((element) => element.form_action_type === "submit");
            press(submit.text.content, Object.fromEntries(new FormData(event.target)));
          },
        },
        ...all(elements),
      ),
  };
  function draw(element) {
    return kinds[element.tag](element);
  }
  return el(
    "article",
    { className: `card ${header.template}` },
    el("header", {}, el("h3", {}, header.title.content), header.subtitle && el("p", {}, header.subtitle.content)),
    el("div", { className: "body" }, ...all(body.elements)),
  );
}
