// The map of a fabric with its controls, and the inspector beside it.
import {distinct} from "report/common/collections.js";
import {html, linkButton, note, refill, svg} from "report/common/dom.js";
import {linksOf} from "report/common/fabric.js";
import {saveButtons} from "report/common/save.js";
import {layOut, scopesDownTo} from "report/layout/scene.js";
import {Structure} from "report/layout/structure.js";
import {drawHalo, drawScene} from "report/map/draw.js";
import {inspect, stateOf} from "report/map/inspector.js";
import {searchBox} from "report/map/search.js";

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

/** @implements {Explorer} */
export class FabricExplorer {
  /** @param {Fabric} fabric @param {Colouring[]} colourings @param {Inspection} [inspection] */
  constructor(fabric, colourings, inspection = {}) {
    this.fabric = fabric;
    this.structure = new Structure(fabric);
    this.colourings = colourings;
    this.colouring = colourings[0];
    this.inspection = inspection;
    /**
     * From the whole fabric down to the part that is drawn.
     * @type {Scope[]}
     */
    this.trail = [{label: "Whole fabric", nodes: fabric.nodes}];
    /** @type {number | undefined} */
    this.plane = undefined;
    /** @type {Selected} */
    this.selected = {};
    this.scene = layOut(this.structure, this.trail[0]);
    this.halos = svg("g");
    this.map = html("figure", {class: "card map"});
    this.inspector = html("aside", {class: "card inspector stack", "aria-live": "polite"});
    this.redraw();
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
    return this.trail[this.trail.length - 1];
  }

  /** @param {Selected} selected */
  select(selected) {
    this.selected = selected;
    const {colourings, colouring, inspection} = this;
    refill(this.inspector, inspect(selected, {colourings, colouring, inspection, explorer: this}));
    this.inspector.scrollTop = 0;
    this.trace([]);
  }

  /** @param {FabricLink[]} links */
  trace(links) {
    refill(
      this.halos,
      drawHalo(this.scene, {links}, "#b5e3d4"),
      drawHalo(this.scene, this.selected, "#ffe27a"),
    );
  }

  /** @param {Selected} selected */
  reveal(selected) {
    const link = selected.links?.[0];
    const lowerEnd =
      link && (this.structure.tier(link.b) < this.structure.tier(link.a) ? link.b : link.a);
    const node = selected.node ?? lowerEnd;
    this.selected = selected;
    this.plane = undefined;
    this.open(node ? scopesDownTo(this.structure, this.trail[0], node) : this.trail);
    this.map.scrollIntoView({block: "nearest"});
  }

  /** @param {Scope[]} trail */
  open(trail) {
    this.trail = trail;
    this.scene = keepPlane(layOut(this.structure, this.scope), this.plane);
    this.redraw();
  }

  /** @param {Event} event */
  click({target}) {
    if (!(target instanceof SVGElement)) return;
    const edge = this.scene.edges[Number(target.dataset.links)];
    const unit = this.scene.units[Number(target.dataset.unit)];
    if (edge) this.select({links: edge.links});
    else if (unit?.opens) this.open([...(unit.outside ? [this.trail[0]] : this.trail), unit.opens]);
    else if (unit) this.select({node: unit.nodes[0]});
  }

  redraw() {
    const title = `${this.scope.label} by ${this.colouring.name.toLowerCase()}`;
    const {drawing, content, halos} = drawScene(this.scene, this.colouring, title);
    this.halos = halos;
    drawing.addEventListener("click", (event) => this.click(event));
    const zoom = d3
      .zoom()
      .scaleExtent([1, 16])
      .translateExtent([
        [0, 0],
        [this.scene.width, drawing.viewBox.baseVal.height],
      ])
      // The wheel alone scrolls the page.
      .filter(() => (d3.event.type === "wheel" ? d3.event.ctrlKey : !d3.event.button))
      .on("zoom", () => content.setAttribute("transform", d3.event.transform.toString()));
    d3.select(drawing).call(zoom);
    /** @param {string} text @param {string} tip @param {number} factor */
    const zoomButton = (text, tip, factor) =>
      html("button", {title: tip, click: () => zoom.scaleBy(d3.select(drawing), factor)}, text);

    const isFolded = this.scene.units.some((unit) => unit.nodes.length > 1);
    refill(
      this.map,
      html(
        "div",
        {class: "bar"},
        this.colouringButtons(),
        this.planeChoice(),
        searchBox(this.fabric, this),
        html(
          "span",
          {class: "actions"},
          zoomButton("+", "Zoom in", 2),
          zoomButton("−", "Zoom out", 0.5),
          saveButtons(
            title,
            () => this.rows(),
            () => drawing,
          ),
        ),
      ),
      this.trail.length > 1 && this.breadcrumbs(),
      drawing,
      note([isFolded && "A stacked box is a folded part: click it to open it. ", this.scene.hint]),
    );
    this.select(this.selected);
  }

  colouringButtons() {
    return html(
      "span",
      {role: "group", "aria-label": "Colour links by"},
      this.colourings.map((colouring) => [
        html(
          "button",
          {
            "aria-pressed": colouring === this.colouring,
            click: () => {
              this.colouring = colouring;
              this.redraw();
            },
          },
          colouring.name,
        ),
        " ",
      ]),
    );
  }

  planeChoice() {
    const planes = distinct(this.fabric.links.map((link) => link.plane)).sort((a, b) => a - b);
    if (planes.length < 2 || planes.length > 64) return null;
    const choice = html(
      "select",
      {"aria-label": "Plane"},
      html("option", {}, "All planes"),
      planes.map((plane) => html("option", {}, `Plane ${plane}`)),
    );
    choice.selectedIndex = planes.indexOf(this.plane ?? -1) + 1;
    choice.addEventListener("change", () => {
      this.plane = planes[choice.selectedIndex - 1];
      this.open(this.trail);
    });
    return choice;
  }

  breadcrumbs() {
    return html(
      "nav",
      {},
      this.trail.map((scope, depth) =>
        scope === this.scope
          ? html("b", {}, scope.label)
          : [linkButton(scope.label, () => this.open(this.trail.slice(0, depth + 1))), " › "],
      ),
    );
  }

  /** The links that are drawn, with all that the colourings know of them. */
  rows() {
    /** @param {Colouring} colouring */
    const header = ({name, column}) => column?.name ?? name.toLowerCase();
    const links = linksOf(this.scope.nodes).filter(
      (link) => link.plane === (this.plane ?? link.plane),
    );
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
