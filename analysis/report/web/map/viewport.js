// A drawing in a box that scrolls, so that touch, the arrow keys and scroll bars all pan it.
import {html, isNarrow, refill} from "report/common/dom.js";

const greatestZoom = 16;
/** On a phone a drawing starts at this scale, at which its text can be read. */
const readableScale = 0.9;

export class Viewport {
  constructor() {
    /** How many times the box's width the drawing has. */
    this.zoom = 1;
    this.element = html("div", {
      class: "viewport",
      tabindex: 0,
      role: "group",
      "aria-label": "The map. The arrow keys pan it, and + and - zoom it",
    });
    this.element.addEventListener("keydown", ({key, ctrlKey, metaKey}) => {
      if (!ctrlKey && !metaKey && ["+", "=", "-"].includes(key)) this.zoomBy(key === "-" ? 0.5 : 2);
    });
    // The wheel alone scrolls.
    this.element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.25 : 0.8);
    });
    this.panByDragging();
  }

  panByDragging() {
    const {element} = this;
    let distance = 0;
    element.addEventListener("pointerdown", () => (distance = 0));
    element.addEventListener("pointermove", ({pointerType, buttons, movementX, movementY}) => {
      if (pointerType !== "mouse" || buttons !== 1) return;
      distance += Math.hypot(movementX, movementY);
      element.scrollBy(-movementX, -movementY);
    });
    element.addEventListener("click", (event) => distance > 5 && event.stopPropagation(), true);
  }

  /** @param {SVGSVGElement} drawing @param {boolean} isNewScene */
  show(drawing, isNewScene) {
    const {scrollLeft, scrollTop} = isNewScene ? {scrollLeft: 0, scrollTop: 0} : this.element;
    refill(this.element, drawing);
    const width = readableScale * drawing.viewBox.baseVal.width;
    if (isNewScene) this.setZoom(isNarrow() ? width / (innerWidth - 54) : 1);
    this.element.scrollTo(scrollLeft, scrollTop);
  }

  /** @param {number} zoom */
  setZoom(zoom) {
    this.zoom = Math.max(1, Math.min(greatestZoom, zoom));
    this.element.style.setProperty("--zoom", String(this.zoom));
  }

  /**
   * About the middle of the box.
   * @param {number} factor
   */
  zoomBy(factor) {
    const {element} = this;
    const x = (element.scrollLeft + element.clientWidth / 2) / element.scrollWidth;
    const y = (element.scrollTop + element.clientHeight / 2) / element.scrollHeight;
    this.setZoom(this.zoom * factor);
    element.scrollTo(
      x * element.scrollWidth - element.clientWidth / 2,
      y * element.scrollHeight - element.clientHeight / 2,
    );
  }

  /**
   * Pans a part of the drawing to the middle.
   * @param {Element} part
   */
  centre(part) {
    const [wanted, box] = [part, this.element].map((each) => each.getBoundingClientRect());
    if (wanted.width + wanted.height === 0) return;
    this.element.scrollBy(
      wanted.x + wanted.width / 2 - box.x - box.width / 2,
      wanted.y + wanted.height / 2 - box.y - box.height / 2,
    );
  }
}
