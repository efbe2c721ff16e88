import type { Box } from "./layout";

const ZOOM = { least: 0.05, readable: 0.85, most: 2 };
const MARGIN = 24;
/** This much of the chart always stays on screen, so that it cannot be lost. */
const KEPT_IN_VIEW = 96;
const DRAG_THRESHOLD = 5;
const PIXELS_PER_WHEEL_LINE = 16;
/** After a flick. Speeds are in pixels a millisecond, and a finger that rested for `restMs` did not flick. */
const GLIDE = { keptEachMs: 0.997, slowest: 0.05, restMs: 60 };

type Point = { x: number; y: number };

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

/** Pans and zooms `sheet` inside `frame`. It writes the transform itself, so that moving renders no card again. */
export class Camera {
  private x = 0;
  private y = 0;
  private zoom = 1;
  private gliding = 0;

  constructor(
    private frame: HTMLElement,
    private sheet: HTMLElement,
  ) {}

  pan(dx: number, dy: number) {
    const { frame, sheet, zoom } = this;
    cancelAnimationFrame(this.gliding);
    this.x = clamp(this.x + dx, KEPT_IN_VIEW - sheet.offsetWidth * zoom, frame.clientWidth - KEPT_IN_VIEW);
    this.y = clamp(this.y + dy, KEPT_IN_VIEW - sheet.offsetHeight * zoom, frame.clientHeight - KEPT_IN_VIEW);
    sheet.style.transform = `translate(${Math.round(this.x)}px, ${Math.round(this.y)}px) scale(${zoom})`;
  }

  /** What is under `around` stays there. */
  zoomBy(factor: number, around: Point = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, ZOOM.least, ZOOM.most);
    const growth = this.zoom / before - 1;
    this.pan((this.x - around.x) * growth, (this.y - around.y) * growth);
  }

  fit() {
    this.zoom = clamp(this.zoomToFit(), ZOOM.least, 1);
    this.place(this.sheet.offsetWidth / 2, MARGIN);
  }

  /** The whole chart if it can be read that way, and otherwise its top. */
  open(top: Box) {
    this.zoom =
      this.zoomToFit() < ZOOM.readable ? clamp(this.zoomToFitWidth(), ZOOM.readable, 1) : Math.min(this.zoomToFit(), 1);
    const fits = this.sheet.offsetWidth * this.zoom <= this.frame.clientWidth;
    this.place(fits ? this.sheet.offsetWidth / 2 : top.x + top.width / 2, MARGIN);
  }

  centre(box: Box) {
    this.zoom = Math.max(this.zoom, 1);
    this.place(box.x + box.width / 2, this.frame.clientHeight / 2 - (box.y + box.height / 2) * this.zoom);
  }

  /** Moves as little as it takes. */
  reveal(box: Box) {
    const shift = (start: number, size: number, room: number) =>
      clamp(start, MARGIN, room - MARGIN - size * this.zoom) - start;
    this.pan(
      shift(this.x + box.x * this.zoom, box.width, this.frame.clientWidth),
      shift(this.y + box.y * this.zoom, box.height, this.frame.clientHeight),
    );
  }

  /** Keeps a card where it is on screen when the layout moves it. */
  hold(before: Box, after: Box) {
    this.pan((before.x - after.x) * this.zoom, (before.y - after.y) * this.zoom);
  }

  /** Follows drags, pinches and the wheel until `signal` aborts. */
  listen(signal: AbortSignal) {
    const pointers = new Map<number, Point>();
    const at = (event: MouseEvent): Point => {
      const { left, top } = this.frame.getBoundingClientRect();
      return { x: event.clientX - left, y: event.clientY - top };
    };
    const apart = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

    let speed: Point = { x: 0, y: 0 };
    let movedAt = 0;

    const press = (event: PointerEvent) => {
      cancelAnimationFrame(this.gliding);
      [speed, movedAt] = [{ x: 0, y: 0 }, event.timeStamp];
      if (event.button === 0) pointers.set(event.pointerId, at(event));
    };
    const lift = (event: PointerEvent) => {
      const last = pointers.delete(event.pointerId) && !pointers.size;
      if (last && event.pointerType === "touch" && event.timeStamp - movedAt < GLIDE.restMs) this.glide(speed);
    };
    const move = (event: PointerEvent) => {
      const [last, now] = [pointers.get(event.pointerId), at(event)];
      if (!last) return;
      // Capturing takes the click away from the card, so it waits until this is surely a drag.
      if (!this.frame.hasPointerCapture(event.pointerId) && apart(last, now) < DRAG_THRESHOLD) return;
      this.frame.setPointerCapture(event.pointerId);
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, now);
      if (other) this.zoomBy(apart(now, other) / (apart(last, other) || 1), other);
      else this.pan(now.x - last.x, now.y - last.y);
      const elapsed = other ? Infinity : Math.max(event.timeStamp - movedAt, 1);
      [speed, movedAt] = [{ x: (now.x - last.x) / elapsed, y: (now.y - last.y) / elapsed }, event.timeStamp];
    };
    const wheel = (event: WheelEvent) => {
      event.preventDefault();
      const unit = event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1;
      // A pinch on a trackpad arrives as a wheel with Ctrl held.
      if (event.ctrlKey || event.metaKey) this.zoomBy(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 100), at(event));
      else this.pan(-event.deltaX * unit, -event.deltaY * unit);
    };

    this.frame.addEventListener("pointerdown", press, { signal });
    this.frame.addEventListener("pointermove", move, { signal });
    this.frame.addEventListener("wheel", wheel, { signal, passive: false });
    window.addEventListener("pointerup", lift, { signal });
    window.addEventListener("pointercancel", lift, { signal });
  }

  private glide(speed: Point, since = performance.now()) {
    if (Math.hypot(speed.x, speed.y) < GLIDE.slowest) return;
    this.gliding = requestAnimationFrame(() => {
      const now = performance.now();
      const kept = GLIDE.keptEachMs ** (now - since);
      this.pan(speed.x * kept * (now - since), speed.y * kept * (now - since));
      this.glide({ x: speed.x * kept, y: speed.y * kept }, now);
    });
  }

  private zoomToFitWidth() {
    return (this.frame.clientWidth - 2 * MARGIN) / this.sheet.offsetWidth;
  }

  private zoomToFit() {
    return Math.min(this.zoomToFitWidth(), (this.frame.clientHeight - 2 * MARGIN) / this.sheet.offsetHeight);
  }

  private place(middleOfSheet: number, top: number) {
    this.pan(this.frame.clientWidth / 2 - middleOfSheet * this.zoom - this.x, top - this.y);
  }
}
