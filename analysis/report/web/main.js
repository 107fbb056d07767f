import {html, refill} from "report/common/dom.js";
import {calibrationPage} from "report/pages/calibration.js";
import {campaignPage} from "report/pages/campaign.js";
import {comparePage} from "report/pages/compare.js";
import {coveragePage} from "report/pages/coverage.js";
import {runPage} from "report/pages/run.js";
import {trafficPage} from "report/pages/traffic.js";

/**
 * The data is JSON, deflated and in base 64.
 * @returns {Promise<PageData>}
 */
async function readData() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; ++index) bytes[index] = text.charCodeAt(index);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  const [data] = await new Response(stream).json();
  return data;
}

/** @param {PageData} data @returns {Content} */
function page(data) {
  switch (data.kind) {
    case "run":
      return runPage(data);
    case "coverage":
      return coveragePage(data);
    case "compare":
      return comparePage(data);
    case "campaign":
      return campaignPage(data);
    case "traffic":
      return trafficPage(data);
    case "calibrate":
      return calibrationPage(data);
  }
}

async function start() {
  const [main] = document.getElementsByTagName("main");
  try {
    refill(main, page(await readData()));
  } catch (error) {
    main.prepend(html("p", {role: "alert"}, `This report could not be drawn: ${error}`));
    throw error;
  } finally {
    main.removeAttribute("aria-busy");
  }
}

start();
