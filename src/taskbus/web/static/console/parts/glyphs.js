import { svg } from "../../shared/dom.js";

const SHAPES = {
  overview: "M4 20V11m5.3 9V4m5.4 16v-6M20 20V8",
  attention: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zm4 5h4",
  tasks: "M10 6h10M10 12h10M10 18h10M4 6h2m-2 6h2m-2 6h2",
  queues: "m12 3 9 5-9 5-9-5zm-9 9.5 9 5 9-5M3 17l9 5 9-5",
  workers: "M9 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM2 20c1-6 13-6 14 0m1-15a4 4 0 0 1 0 6m2 5c2 1 2.5 2 3 4",
  import: "M12 15V4m-4 4 4-4 4 4M4 15v5h16v-5",
  export: "M12 4v11m-4-4 4 4 4-4M4 15v5h16v-5",
  bulk: "M9 9h11v11H9zM4 15V4h11",
  sinks: "M21 3 3 10l7 4 4 7zm0 0L10 14",
  menu: "M4 7h16M4 12h16M4 17h16",
  back: "m14 6-6 6 6 6",
  done: "m5 12.5 4.5 4.5L19 7.5",
  alert: "m12 4 9 16H3zm0 6v4m0 3v.01",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12 4 4",
};

export const glyph = (name) => svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: SHAPES[name] }));
