// Draws the run again, from the server's own template, each time that it takes a step.
const address = document.querySelector("#run").dataset.events;
let drawn = Promise.resolve();

async function draw() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  document.querySelector("#run").replaceChildren(...page.querySelector("#run").childNodes);
}

if (address) {
  const events = new EventSource(address);
  // A fetch fails while the server restarts. The stream then opens again, and so we draw again.
  const redraw = () => (drawn = drawn.then(draw).catch(console.warn));
  // The stream is opened anew twice a minute, which is when we learn that the worker has stopped.
  events.addEventListener("open", redraw);
  events.addEventListener("step", redraw);
  events.addEventListener("result", () => {
    events.close();
    redraw();
  });
}
