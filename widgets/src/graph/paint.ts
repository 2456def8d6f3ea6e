/** How nodes and edges look. Shapes and dashes tell their kinds apart, and colour only helps. */
import type { Edge, Node } from "../core/protocol.ts";

export interface Dot extends Node {
  id: string;
  x?: number;
  y?: number;
}

export interface Line {
  source: string | Dot; // force-graph swaps each id for its node
  target: string | Dot;
  kind: Edge[2];
}

const NAMES = ["ink", "paper", "muted", "accent", "good", "warn", "bad"] as const;
export type Palette = Record<(typeof NAMES)[number] | "font", string>;

export const RADIUS = { entity: 6, finding: 3, source: 4.5 };
export const DASHES: Partial<Record<Line["kind"], number[]>> = { conflict: [3, 2], refine: [1, 2] };

/** A canvas cannot use CSS variables, so the theme's colours are resolved through an element. */
export function palette(probe: HTMLElement): Palette {
  const colours = NAMES.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  return { ...Object.fromEntries(colours), font: getComputedStyle(probe).fontFamily };
}

export function paintDot(context: CanvasRenderingContext2D, dot: Dot, colours: Palette, selected: boolean): void {
  const { x = 0, y = 0, kind } = dot;
  const radius = RADIUS[kind];
  const colour = { entity: colours.accent, finding: colours.good, source: colours.warn }[kind];
  context.beginPath();
  if (kind === "source") context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  else context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = dot.active === false ? colours.paper : colour;
  context.strokeStyle = dot.active === false ? colours.muted : colours.paper;
  context.lineWidth = 0.8;
  context.fill();
  context.stroke();
  if (!selected) return;
  context.beginPath();
  context.arc(x, y, radius + 2, 0, 2 * Math.PI);
  context.strokeStyle = colours.ink;
  context.lineWidth = 1.2;
  context.stroke();
}

/** Label as many dots as fit without overlapping, the earlier ones first. */
export function paintLabels(context: CanvasRenderingContext2D, dots: Dot[], colours: Palette, zoom: number): void {
  const size = 11 / zoom;
  const taken: [x: number, y: number, width: number][] = [];
  context.font = `${size}px ${colours.font}`;
  context.textAlign = "center";
  context.textBaseline = "top";
  context.lineJoin = "round";
  context.lineWidth = 3 / zoom;
  context.strokeStyle = colours.paper;
  for (const { label, kind, x = 0, y: centre = 0 } of dots) {
    const text = label.length > 36 ? `${label.slice(0, 35)}…` : label;
    const [y, width] = [centre + RADIUS[kind] + 2.5 + 2 / zoom, context.measureText(text).width + size];
    if (taken.some(([a, b, other]) => Math.abs(a - x) < (width + other) / 2 && Math.abs(b - y) < size * 1.3)) continue;
    taken.push([x, y, width]);
    context.fillStyle = kind === "entity" ? colours.ink : colours.muted;
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}
