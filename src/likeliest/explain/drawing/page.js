// One set of listeners serves every explanation of a page or a notebook.
if (!window.likeliestListens) {
  window.likeliestListens = true;

  const choose = (figure, node) => {
    const note = figure.querySelector(".note");
    figure.querySelectorAll(".chosen").forEach((item) => item.classList.remove("chosen"));
    if (!note) return;
    note.dataset.hint ??= note.textContent;
    note.textContent = node ? node.querySelector("title").textContent : note.dataset.hint;
    note.classList.toggle("open", Boolean(node));
    if (!node) return;
    const links = node.closest("svg").querySelectorAll(`[data-into="${node.dataset.node}"]`);
    [node, ...links].forEach((item) => item.classList.add("chosen"));
  };

  // The step after the last shows the whole picture, with its best path.
  const move = (figure, how) => {
    const items = [...figure.querySelectorAll("[data-step]")];
    const last = items.reduce((most, item) => Math.max(most, Number(item.dataset.step)), 0);
    const now = Number(figure.dataset.now ?? last + 1);
    const next = now > last ? 1 : now + 1;
    const step = { first: 0, back: Math.max(now - 1, 0), next, all: last + 1 }[how];
    figure.dataset.now = step;
    figure.classList.toggle("stepping", step <= last);
    items.forEach((item) => item.classList.toggle("later", Number(item.dataset.step) > step));
    figure.querySelector(".controls span").textContent = step <= last ? `Step ${step} of ${last}` : "";
    choose(figure, null);
  };

  const act = (event) => {
    const figure = event.target.closest?.(".likeliest figure");
    if (!figure) return;
    const node = event.target.closest("[data-node]:not(.later)");
    const how = event.key ? { ArrowLeft: "back", ArrowRight: "next" }[event.key] : event.target.dataset.move;
    if (how && figure.querySelector(".controls")) move(figure, how);
    else if (node && [undefined, "Enter", " "].includes(event.key)) choose(figure, node);
    else return;
    event.preventDefault();
  };

  document.addEventListener("click", act);
  document.addEventListener("keydown", act);
}
