import { button, el, fill } from "./dom.js";
import { capital } from "./words.js";

export function dialog(title, ...body) {
  const node = el("dialog", { onclose: () => node.remove() },
    el(".row", el("h2", title), button("Close", () => node.close(), "push")), body);
  document.body.append(node);
  node.showModal();
  return node;
}

// Asks who does something, and for any more `fields`. It stays open, with the reason, if `act` fails.
export function signed(title, explanation, fields, act) {
  const problem = el("p.bad.toned", { role: "alert" });
  const name = { name: "by", label: "Your name", required: true, value: localStorage.operator ?? "" };
  const form = el("form.stack", el("p", explanation),
    [name, ...fields].map(({ label, control, ...input }) => el("label", el(".faint", label), control ?? el("input", input))),
    problem, el("div", el("button.primary", title)));
  const node = dialog(title, form);
  node.classList.add("small");
  form.onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(form));
    localStorage.operator = values.by;
    try {
      await act(values);
      node.close();
    } catch (error) {
      fill(problem, `${capital(error.message)}.`);
      if (error.status === 401) reportError(error);
    }
  };
}
