// The map of a fabric with its controls, and the inspector beside it.
import {address, goTo, onAddress} from "report/common/address.js";
import {distinct} from "report/common/collections.js";
import {html, isNarrow, linkButton, note, refill, svg} from "report/common/dom.js";
import {fitted} from "report/common/drawing.js";
import {linksOf} from "report/common/fabric.js";
import {saveButtons} from "report/common/save.js";
import {hopScene} from "report/layout/hops.js";
import {layOut} from "report/layout/scene.js";
import {Structure} from "report/layout/structure.js";
import {drawHalo, drawLegend, drawScene, withLegend} from "report/map/draw.js";
import {inspect, stateOf} from "report/map/inspector.js";
import {searchBox} from "report/map/search.js";
import {addressOf, trailDownTo, trailInto, viewAt, wholeFabric} from "report/map/view.js";
import {Viewport} from "report/map/viewport.js";

/** @param {Scene} scene @param {number | undefined} plane @returns {Scene} */
function keepPlane(scene, plane) {
  if (plane === undefined) return scene;
  /** @param {FabricLink[]} links */
  const kept = (links) => links.filter((link) => link.plane === plane);
  return {
    ...scene,
    units: scene.units.map((unit) => ({...unit, inner: kept(unit.inner)})),
    edges: scene.edges
      .map((edge) => ({...edge, links: kept(edge.links)}))
      .filter((edge) => edge.links.length > 0),
  };
}

/**
 * Whether each link of a probe is a line between its own two ends.
 * @param {Scene} scene @param {Probe} probe
 */
function showsEveryHop(scene, probe) {
  const drawn = new Set(scene.edges.flatMap((edge) => edge.links));
  const single = new Set(scene.units.flatMap(({nodes}) => (nodes.length === 1 ? nodes : [])));
  return probe.ways
    .flat()
    .every((link) => drawn.has(link) && single.has(link.a) && single.has(link.b));
}

/** @implements {Explorer} */
export class FabricExplorer {
  /**
   * @param {Fabric} fabric
   * @param {Colouring[]} colourings
   * @param {Inspection} [inspection]
   * @param {Selected} [selected] Until the reader or the address chooses.
   */
  constructor(fabric, colourings, inspection = {}, selected = {}) {
    this.fabric = fabric;
    this.structure = new Structure(fabric);
    this.colourings = colourings;
    this.inspection = inspection;
    this.planes = distinct(fabric.links.map((link) => link.plane)).sort((a, b) => a - b);
    /** @type {MapView} */
    const first = {trail: [wholeFabric(fabric)], selected, colouring: colourings[0]};
    this.shown = viewAt(address(), first, this);
    this.scene = this.sceneOf(this.shown);
    this.showsHopsAlone = false;
    this.drawing = svg("svg");
    this.halos = svg("g");
    this.viewport = new Viewport();
    this.colourButtons = html("span", {role: "group", "aria-label": "Colour links by"});
    this.planeMenu = this.planeChoice();
    this.saving = html("span");
    this.crumbs = html("nav");
    this.below = html("div");
    const {viewport, crumbs, below} = this;
    this.map = html(
      "figure",
      {class: "card map"},
      this.controls(),
      crumbs,
      viewport.element,
      below,
    );
    viewport.element.addEventListener("click", (event) => this.click(event));
    viewport.element.addEventListener(
      "keydown",
      (event) => event.key === "Enter" && this.click(event),
    );
    this.inspector = html("aside", {class: "card inspector stack", "aria-live": "polite"});
    this.show(this.shown, true);
    // Only in the page does a part have a place.
    requestAnimationFrame(() => viewport.centre(this.halos));
    onAddress("map", () => this.show(viewAt(address(), first, this)));
  }

  /**
   * The map with the page's further content below it, and the inspector beside both.
   * @param {Content[]} below
   */
  view(...below) {
    return html(
      "div",
      {class: "explorer"},
      this.map,
      this.inspector,
      html("div", {class: "stack"}, below),
    );
  }

  get scope() {
    return this.shown.trail[this.shown.trail.length - 1];
  }

  /** @param {MapView} view */
  sceneOf({trail, plane}) {
    return keepPlane(layOut(this.structure, trail[trail.length - 1]), plane);
  }

  /**
   * A step of the reader's.
   * @param {Partial<MapView>} change
   */
  go(change) {
    const view = {...this.shown, probe: undefined, ...change};
    goTo(addressOf(view, this.colourings[0]));
    this.show(view);
  }

  /**
   * Draws anew only what differs.
   * @param {MapView} view
   */
  show(view, isFirst = false) {
    const before = isFirst ? undefined : this.shown;
    const {trail, selected, colouring, plane, probe} = (this.shown = view);
    const hadHopsAlone = this.showsHopsAlone;
    const hasMoved = before?.trail !== trail || before.plane !== plane || hadHopsAlone;
    if (hasMoved && !isFirst) this.scene = this.sceneOf(view);
    this.showsHopsAlone = probe !== undefined && (isNarrow() || !showsEveryHop(this.scene, probe));
    if (probe && this.showsHopsAlone) this.scene = hopScene(probe);
    const isNewScene = hasMoved || this.showsHopsAlone;
    if (isNewScene || before?.colouring !== colouring) this.redraw(isNewScene);
    if (before?.selected !== selected || before.colouring !== colouring) {
      const {colourings, inspection} = this;
      refill(
        this.inspector,
        inspect(selected, {colourings, colouring, inspection, explorer: this}),
      );
      this.inspector.scrollTop = 0;
    }
    refill(
      this.halos,
      drawHalo(this.scene, {links: probe?.ways.flat()}, "#b5e3d4"),
      drawHalo(this.scene, selected, "#ffe27a"),
    );
    this.showTrail();
    if (isNewScene) this.viewport.centre(this.halos);
  }

  /** @param {Selected} selected */
  select(selected) {
    this.go({selected});
    if (isNarrow()) this.inspector.querySelector("h2")?.scrollIntoView({block: "nearest"});
  }

  /** @param {Probe} probe */
  trace(probe) {
    this.go({probe});
    this.bringIntoView();
  }

  /** @param {Selected} selected */
  reveal(selected) {
    const link = selected.links?.[0];
    const lowerEnd =
      link && (this.structure.tier(link.b) < this.structure.tier(link.a) ? link.b : link.a);
    const node = selected.node ?? lowerEnd;
    const {trail} = this.shown;
    const opened = node ? trailDownTo(this.structure, [trail[0]], node) : trail;
    this.go({selected, plane: undefined, trail: opened});
    this.bringIntoView();
  }

  bringIntoView() {
    this.viewport.centre(this.halos);
    this.map.scrollIntoView({block: isNarrow() ? "start" : "nearest"});
  }

  /** @param {Event} event */
  click({target}) {
    if (!(target instanceof SVGElement)) return;
    const edge = this.scene.edges[Number(target.dataset.links)];
    const unit = this.scene.units[Number(target.dataset.unit)];
    if (edge) this.select({links: edge.links});
    else if (unit?.opens) this.go({trail: trailInto(this.shown.trail, unit)});
    else if (unit) this.select({node: unit.nodes[0]});
  }

  /** @param {boolean} isNewScene */
  redraw(isNewScene) {
    const {scene, shown} = this;
    const {colouring, plane, probe} = shown;
    const part = probe && this.showsHopsAlone ? `Probe ${probe.id}` : this.scope.label;
    const title = `${part} by ${colouring.name.toLowerCase()}`;
    ({drawing: this.drawing, halos: this.halos} = drawScene(scene, colouring, title));
    this.viewport.show(this.drawing, isNewScene);
    this.map.dataset.about = JSON.stringify({only_plane: plane?.toString()});
    if (this.planeMenu) this.planeMenu.selectedIndex = this.planes.indexOf(plane ?? -1) + 1;
    refill(
      this.colourButtons,
      this.colourings.map((each) => {
        const click = () => this.go({colouring: each, probe: this.shown.probe});
        return [html("button", {"aria-pressed": each === colouring, click}, each.name), " "];
      }),
    );
    const drawing = () => withLegend(scene, colouring, this.drawing);
    refill(
      this.saving,
      saveButtons(title, () => this.rows(), {drawing}),
    );
    const isFolded = scene.units.some((unit) => unit.nodes.length > 1);
    refill(
      this.below,
      drawLegend(scene, colouring, fitted(760)),
      note([isFolded && "A stacked box is a folded part: click it to open it. ", scene.hint]),
    );
  }

  controls() {
    /** @param {string} text @param {string} tip @param {number} factor */
    const zoomButton = (text, tip, factor) =>
      html("button", {title: tip, click: () => this.viewport.zoomBy(factor)}, text);
    return html(
      "div",
      {class: "bar"},
      this.colourButtons,
      this.planeMenu,
      searchBox(this.fabric, this),
      html(
        "span",
        {class: "actions"},
        zoomButton("+", "Zoom in", 2),
        zoomButton("−", "Zoom out", 0.5),
        this.saving,
      ),
    );
  }

  planeChoice() {
    const {planes} = this;
    if (planes.length < 2 || planes.length > 64) return null;
    const choice = html(
      "select",
      {"aria-label": "Plane"},
      html("option", {}, "All planes"),
      planes.map((plane) => html("option", {}, `Plane ${plane}`)),
    );
    choice.addEventListener("change", () => this.go({plane: planes[choice.selectedIndex - 1]}));
    return choice;
  }

  showTrail() {
    const {trail, probe} = this.shown;
    const labels = [...trail.map(({label}) => label), ...(probe ? [probe.title] : [])];
    refill(
      this.crumbs,
      labels.length > 1 &&
        labels.map((label, depth) =>
          depth === labels.length - 1
            ? html("b", {}, label)
            : [linkButton(label, () => this.go({trail: trail.slice(0, depth + 1)})), " › "],
        ),
      probe?.hasOtherWays && note("Its packets take several ways. This is one of them."),
    );
  }

  /** The links that are drawn, with all that the colourings know of them. */
  rows() {
    /** @param {Colouring} colouring */
    const header = ({name, column}) => column?.name ?? name.toLowerCase();
    const links = this.showsHopsAlone
      ? distinct(this.scene.edges.flatMap((edge) => edge.links))
      : linksOf(this.scope.nodes).filter((link) => link.plane === (this.shown.plane ?? link.plane));
    return [
      ["link", "a", "a_port", "b", "b_port", "role", "plane", ...this.colourings.map(header)],
      ...links
        .sort((first, second) => first.id - second.id)
        .map((link) => [
          link.name,
          link.a.name,
          link.aPort,
          link.b.name,
          link.bPort,
          link.role,
          link.plane,
          ...this.colourings.map((each) =>
            each.column ? each.column.value(link) : stateOf(each, link),
          ),
        ]),
    ];
  }
}
