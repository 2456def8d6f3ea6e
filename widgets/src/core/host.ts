import base from "./base.css";

/** A shadow root, so that neither the notebook's styles nor its shortcuts reach inside. */
export function mount(el: HTMLElement, styles: string[]): HTMLElement {
  const host = document.createElement("div");
  host.className = "searchos-host";
  const shadow = host.attachShadow({ mode: "open" });
  const style = document.createElement("style");
  style.textContent = [base, ...styles].join("\n");
  const root = document.createElement("div");
  root.className = "root";
  shadow.append(style, root);
  host.addEventListener("keydown", (event) => {
    const saves = (event.ctrlKey || event.metaKey) && event.key === "s";
    if (!saves) event.stopPropagation();
  });
  el.append(host);
  return root;
}

/** The named fields of a form that is being submitted. */
export function submitted(event: Event): Record<string, string> {
  event.preventDefault();
  return Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
}

/** For `ref`: focus a field once it is in the page. */
export function focus(element?: Element): void {
  queueMicrotask(() => (element as HTMLElement | undefined)?.focus({ preventScroll: true }));
}
