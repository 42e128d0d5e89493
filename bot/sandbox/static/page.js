import { el, follow, sync } from "./dom.js";
import * as dingtalk from "./dingtalk-card.js";
import * as feishu from "./feishu-card.js";
import * as wecom from "./wecom-card.js";

const $ = (selector) => document.querySelector(selector);
const setup = await (await fetch("sandbox/setup")).json();
const { words } = setup;
const platform = { feishu, dingtalk, wecom }[setup.platform];

let ticketId; // undefined until the first ticket is shown; "" while writing a new one
let threadId = null;
let toastTimer;
let directSeen;

const me = () => $("#people input:checked").value;

async function post(path, body) {
  const response = await fetch(`sandbox/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  return response.ok ? answer : { type: "error", content: answer.detail };
}

function toast({ type, content }) {
  Object.assign($("#toast"), { className: type, textContent: content, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 4000);
}

function confirmed({ title, text }) {
  const dialog = $("dialog");
  dialog.querySelector("h3").textContent = title.content;
  dialog.querySelector("p").textContent = text.content;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "ok")));
}

function said(name, isBot, content) {
  return el(
    "div",
    { className: `said ${isBot ? "bot" : "person"}` },
    el("span", { className: "avatar" }, isBot ? "SP" : name[0]),
    el("div", {}, el("span", { className: "name" }, isBot ? "SupportPilot" : name), content),
  );
}

const bubble = (text) => el("p", { className: "bubble" }, text);

/** As Feishu shows a mention. */
const withMentions = (text) =>
  text.replace(/<at user_id="([^"]*)">.*?<\/at>/g, (_, id) => `@${setup.people.find((each) => each.id === id)?.name ?? id}`);

function drawMessage({ id, sender, content }) {
  const person = setup.people.find((each) => each.id_here === sender);
  async function press(label, form, confirm) {
    if (confirm && !(await confirmed(confirm))) return;
    const answer = await post("clicks", { user_id: me(), message_id: id, label, form });
    if (answer.content) toast(answer);
    refresh();
  }
  const drawText = (!person && platform.drawMarkdown) || bubble;
  return said(person?.name, !person, "text" in content ? drawText(withMentions(content.text)) : platform.drawCard(content, press));
}

/** On WeCom, somebody whose click was refused has a copy of the card that says why. */
function asSeenByMe({ content, copies, ...rest }) {
  const mine = copies?.[setup.people.find((each) => each.id === me()).id_here];
  return { ...rest, content: mine ?? content };
}

/** A thread's frame stays, and each message in it is drawn by itself: one may hold a half-typed draft. */
function drawThreads(feed, messages) {
  const roots = messages.filter(({ root_id }) => !root_id);
  sync(feed, roots.map(({ id }) => id), drawFrame);
  roots.forEach((root, place) => {
    const [first, rest] = feed.children[place].children;
    sync(first, [root], drawMessage);
    sync(rest.firstChild, messages.filter(({ root_id }) => root_id === root.id), drawMessage);
  });
}

function drawFrame(rootId) {
  const reply = el("button", { className: "link", onclick: () => replyIn(rootId) }, words.reply);
  return el("div", {}, el("div"), el("div", { className: "replies" }, el("div", { className: "messages" }), reply));
}

function replyIn(id) {
  threadId = id;
  $(".in-thread").hidden = !id;
  $("#support input").focus();
}

function drawTickets(tickets) {
  ticketId ??= tickets[0]?.id;
  const nameOf = (sender) => setup.customers[sender] ?? sender;
  const options = [...tickets.map(({ id, sender }) => [id, `${id} · ${nameOf(sender)}`]), ["", `＋ ${words.new_ticket}`]];
  sync($("#ticket-picker"), options, ([value, label]) => el("option", { value }, label));
  $("#ticket-picker").value = ticketId ?? "";

  const ticket = tickets.find(({ id }) => id === ticketId);
  $("#sender").hidden = Boolean(ticket);
  if (ticket) $("#sender select").value = ticket.sender;
  $("#tickets input").placeholder = ticket ? words.write_as_customer : words.write_new_ticket;
  const posts = (ticket?.posts ?? []).map((each) => ({ ...each, name: nameOf(ticket.sender) }));
  const drawPost = ({ name, outcome, text }) => said(name, Boolean(outcome), bubble(text));
  follow($("#tickets .feed"), (feed) => sync(feed, posts, drawPost));
}

async function refresh() {
  const { tickets, support, finance, direct, payouts, actions } = await (await fetch("sandbox/state")).json();
  // DingTalk has no toast, so a refused clicker is told in a direct message.
  for (const { content } of direct.slice(directSeen ?? direct.length)) toast({ type: "error", content: content.text });
  directSeen = direct.length;
  drawTickets(tickets);
  follow($("#support .feed"), (feed) => drawThreads(feed, support.map(asSeenByMe)));
  follow($("#finance .feed"), (feed) => sync(feed, finance.map(asSeenByMe), drawMessage));
  const paid = payouts.map(({ amount, currency, invoice_id }) => `✓ ${invoice_id} ${amount} ${currency}`);
  paid.push(...actions.map(({ name, customer_id }) => `✓ ${name} ${customer_id}`));
  sync($("#payouts"), paid.length ? paid : [words.no_payouts], (line) => el("span", {}, line));
}

async function write(sender, text, id) {
  ticketId = (await post("tickets", { sender, text, ticket_id: id || null })).id;
  refresh();
}

function onSend(section, send) {
  $(`${section} .composer`).onsubmit = (event) => {
    event.preventDefault();
    send(event.target.querySelector("input").value);
    event.target.reset();
  };
}

document.documentElement.lang = setup.language;
$("#company").textContent = setup.company;
for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
for (const node of document.querySelectorAll("[data-hint]")) node.placeholder = words[node.dataset.hint];
for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = words[node.dataset.label];

for (const { id, name, roles } of setup.people) {
  const radio = el("input", { type: "radio", name: "me", value: id, checked: id === "ou_amy" });
  $("#people").append(el("label", {}, radio, el("b", {}, name), el("small", {}, roles)));
}
for (const { label, sender, text } of setup.examples) {
  $("#examples").append(el("button", { title: text, onclick: () => write(sender, text) }, label));
}
for (const [sender, name] of Object.entries(setup.customers)) {
  $("#sender select").append(el("option", { value: sender }, `${name} <${sender}>`));
}

$("#ticket-picker").onchange = (event) => {
  ticketId = event.target.value;
  refresh();
};
document.addEventListener("click", ({ target }) => {
  if (target.target !== "console") return;
  const address = new URL(target.href);
  address.searchParams.set("user_id", me());
  target.href = address;
});
$(".in-thread").onclick = () => replyIn(null);
onSend("#tickets", (text) => write($("#sender select").value, text, ticketId));
onSend("#support", (text) => {
  post("mentions", { user_id: me(), chat_id: setup.chats.support, text, thread_id: threadId });
  replyIn(null);
});

while (true) {
  await refresh().catch(() => toast({ type: "error", content: words.offline }));
  await new Promise((resolve) => setTimeout(resolve, 400));
}
