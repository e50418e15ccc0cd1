// The pages in a real browser. Each comes from the built command, but for the test of hostile text.
import { readFileSync, writeFileSync } from "node:fs";
import { dump, load } from "js-yaml";
import { describe, expect, it, vi } from "vitest";
import { asHtml } from "../../../cli/output/formats/html.ts";
import { fleetView } from "../../../cli/output/views/fleet.ts";
import { scanView } from "../../../cli/output/views/scan.ts";
import { statusView } from "../../../cli/output/views/status.ts";
import { writeKubeconfig } from "../../../dev/control-plane/kubeconfig.ts";
import { callerIn, redis, served, sleeper } from "../../../dev/harness/add-ons.ts";
import { deployment, MINUTE, namespaceOf } from "../../../dev/harness/builders.ts";
import { housekeeper } from "../../../dev/harness/cli.ts";
import { redisHistory } from "../../../dev/local-prometheus/history.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { wiredFleet } from "../../support/aws/wired-fleet.ts";
import { useCluster } from "../../support/cluster.ts";
import { fleetOverview, NOW, scanResult, statusReport } from "../../support/results.ts";
import { DAY, usePrometheus } from "../../support/traffic.ts";
import { overflowOf, PAPER, PHONE, sectionOf, shownRows, useBrowser } from "./browser.ts";

const HOSTILE = `"'></text></svg></td><img src=x onerror="document.title='broken'"><script>document.title='broken'</script>`;
const IN_UTC = /\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)? UTC/;
const now = Math.floor(Date.now() / 1000);
const historyOf = (namespace, more) =>
  redisHistory({ labels: { namespace, pod: "cache-0" }, from: now - 8 * DAY, to: now + DAY, ...more });

const open = useBrowser();
const cluster = useCluster({ audit: false, kusk: false });
const prometheus = usePrometheus(() => [
  ...historyOf("archive"),
  ...historyOf("shop", { uses: [1, 1.01, 1.02, 2, 3.5, 3.51, 6].map((days) => now - days * DAY) }),
  ...historyOf("reports", { gaps: [[now - 4 * DAY, now - 2 * DAY]] }),
]);

/** Four Redis, one in each state. That of `shop` has nine callers. */
async function fourAddOns() {
  const cpus = { archive: "1", shop: "500m", reports: "2", trial: "250m" };
  const caches = Object.entries(cpus).map(([namespace, cpu]) =>
    redis(namespace, "cache", { container: { resources: { requests: { cpu, memory: "1Gi" } } } }),
  );
  const callers = Array.from({ length: 9 }, (_, index) => ({
    ...callerIn("shop"),
    metadata: { namespace: "shop", name: `orders-${index + 1}` },
  }));
  cluster.leftovers.push(...Object.keys(cpus));
  await cluster.apply(...Object.keys(cpus).map((name) => namespaceOf(name)), ...caches.flatMap((one) => served(one)));
  await cluster.apply(...callers, deployment("reports", "nightly"));
  await cluster.install({ features: caches.map((one) => sleeper(one, {}, `${one.metadata.namespace}-cache`)) });
  await cluster.cleanup({ features: ["trial-cache"], skipGracePeriod: true });
  await cluster.pass();
}

const htmlOf = async (command, options?) => (await cluster.cli(`${command} -o html`, options)).stdout;

async function expectToFitPhoneAndPaper(html, name) {
  const [phone, paper] = [
    await open(html, { ...PHONE, name: `${name}-phone` }),
    await open(html, { ...PAPER, name: `${name}-paper` }),
  ];
  await paper.emulateMedia({ media: "print" });
  expect([await overflowOf(phone, "html, .frame:has(table)"), await overflowOf(paper)]).toEqual([0, 0]);
  return phone;
}

describe("the page of scan", () => {
  it("keeps three sums apart, and ranks the evidence by cost", async () => {
    await fourAddOns();
    await cluster.remove(sleeper(redis("archive"), {}, "archive-cache"));
    const html = await htmlOf(`scan --prometheus ${prometheus.url}`);
    const page = await open(html, { name: "scan", viewport: { width: 1280, height: 1100 } });
    expect(await page.locator("dl").innerText()).toMatch(
      /Can be saved\s+\$32\.79.*Might be saved\s+\$62\.34.*Already saved\s+\$10\.63/s,
    );
    const table = sectionOf(page, "Add-ons, by cost");
    expect(await shownRows(table)).toEqual(["reports/cache", "archive/cache", "shop/cache", "trial/cache"]);

    const rowOf = (name) => table.getByRole("row", { name: new RegExp(`^${name}/cache`) });
    const plotOf = (name) => rowOf(name).getByRole("img").getAttribute("aria-label");
    expect(await plotOf("archive")).toMatch(/: 0 with use, [1-9]\d* silent, 0 with no data/);
    expect(await plotOf("shop")).toMatch(/: [1-9] with use/);
    expect(await plotOf("reports")).toMatch(/: 0 with use, [1-9]\d* silent, [1-9]\d* with no data/);
    expect(await rowOf("reports").textContent()).toContain("Deployment reports/nightly");
    expect((await rowOf("shop").innerText()).match(/orders-\d/g)).toHaveLength(3);
    await rowOf("shop").locator("summary").click();
    expect((await rowOf("shop").innerText()).match(/orders-\d/g)).toHaveLength(9);
    await rowOf("shop").locator("summary").click();
    expect(await rowOf("trial").innerText()).toContain("saves $10.63");
    expect(await rowOf("archive").locator("pre").textContent()).toMatch(/^housekeeper new .* --service archive\/cache/);
    await expectToFitPhoneAndPaper(html, "scan");
  });

  it("keeps an ordinary name on one line of paper, and a heading on the sheet of what follows it", async () => {
    await fourAddOns();
    const page = await open(await htmlOf("scan"), PAPER);
    await page.emulateMedia({ media: "print" });
    const lineCounts = await page.locator("tbody th").evaluateAll((cells) =>
      cells.map((cell) => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        return new Set([...text.getClientRects()].map(({ top }) => top)).size;
      }),
    );
    expect(lineCounts).toEqual([1, 1, 1, 1]);
    expect(await page.locator("h2").evaluate((heading) => getComputedStyle(heading).breakAfter)).toBe("avoid");
  });

  it("is narrowed to a state, and says so on paper, under headings that are no buttons", async () => {
    await fourAddOns();
    const page = await open(await htmlOf("scan"), { ...PAPER, name: "scan-filtered" });
    const table = sectionOf(page, "Add-ons, by cost");
    await table.locator("select[name=State]").selectOption("used");
    await page.emulateMedia({ media: "print" });
    expect(await shownRows(table)).toEqual(["shop/cache"]);
    expect(await table.innerText()).toMatch(/1 of 4, filtered by State used\s+SERVICE\s+RUNS.*orders-9/s);
    expect(await table.getByRole("button").count()).toBe(0);
    const narrowed = await open(await htmlOf("scan -n shop"));
    expect(await narrowed.getByRole("heading", { level: 1 }).innerText()).toContain("in the namespace shop");
  });

  it("is filtered and sorted by keyboard, and the box agrees with the rows after Back", async () => {
    await fourAddOns();
    const page = await open(await htmlOf("scan"));
    const table = sectionOf(page, "Add-ons, by cost");
    await table.getByLabel("Filter").focus();
    await page.keyboard.type("orders-9");
    expect(await shownRows(table)).toEqual(["shop/cache"]);
    await page.goto("about:blank");
    await page.goBack();
    const typed = await table.getByLabel("Filter").inputValue();
    expect(await shownRows(table)).toHaveLength(typed ? 1 : 4);

    await table.getByLabel("Filter").fill("");
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    expect(await shownRows(table)).toEqual(["archive/cache", "reports/cache", "shop/cache", "trial/cache"]);
    for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    expect((await shownRows(table)).slice(1)).toEqual(["shop/cache", "archive/cache", "reports/cache"]);
  });
});

describe("the page of status", () => {
  it("starts with what needs a person, finds every asker, and gives times with their zone", async () => {
    await fourAddOns();
    await cluster.patch(sleeper(redis("reports"), {}, "reports-cache"), { spec: { gracePeriod: "0s" } });
    const html = await htmlOf("status");
    const page = await open(html, { name: "status", viewport: { width: 1280, height: 900 } });
    expect(await page.getByRole("heading", { level: 2 }).first().innerText()).toBe("Needs a person");
    expect(await sectionOf(page, "Needs a person").innerText()).toMatch(/reports-cache\s+held: PossibleCallers/);
    expect(await page.locator("dl").innerText()).toMatch(/Unknown\s+0.*Saved a month.*\s+\$10\.63/s);
    expect(await sectionOf(page, "What is next").innerText()).toMatch(IN_UTC);
    expect(await page.locator("main").innerText()).not.toMatch(/\bin \d+[smh]|\bidle\b/);

    const features = sectionOf(page, "Features");
    await features.getByLabel("Filter").fill("orders-9");
    expect(await shownRows(features)).toEqual(["shop-cache"]);
    await features.getByLabel("Filter").fill("");

    const phone = await expectToFitPhoneAndPaper(html, "status");
    expect(await sectionOf(phone, "What asks for what").innerText()).toMatch(
      /shop-cache Needed\s+ConfigMap shop\/orders-1/,
    );
  });

  it("gives no total for a cluster that cannot be reached", async () => {
    const KUBECONFIG = `${cluster.plane.directory}/gone.kubeconfig`;
    writeKubeconfig(KUBECONFIG, { server: "https://127.0.0.1:1", token: "any" });
    const text = await (await open(await htmlOf("status", { env: { KUBECONFIG } }))).locator("main").innerText();
    expect(text).toContain("There are no totals");
    expect(text).not.toMatch(/\$|no features|No known/);
  });

  it("for all contexts, gives the time of the last pass and not of its own read", async () => {
    await fourAddOns();
    const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
    const [{ metadata }] = await cluster.list(lease.apiVersion, lease.kind, "housekeeper-system");
    await cluster.patch({ ...lease, metadata }, { spec: { renewTime: "2026-03-02T09:00:00.000000Z" } });
    const config = load(readFileSync(cluster.plane.admin.kubeconfig, "utf8"));
    config.clusters.push({ name: "gone", cluster: { server: "https://127.0.0.1:1" } });
    config.contexts.push({ name: "zz-gone", context: { ...config.contexts[0].context, cluster: "gone" } });
    const KUBECONFIG = `${cluster.plane.directory}/two.kubeconfig`;
    writeFileSync(KUBECONFIG, dump(config));

    const page = await open(await htmlOf("status --all-contexts", { env: { KUBECONFIG } }), { name: "contexts" });
    const [gone, live] = await sectionOf(page, "Clusters by features").locator("tbody tr").allInnerTexts();
    expect([gone, live]).toEqual([
      expect.stringMatching(/^zz-gone\s+Unreachable/),
      expect.stringContaining("2026-03-02 09:00"),
    ]);
    expect(gone).not.toMatch(IN_UTC);
  });
});

it("a fleet of 1,000 has those that need a person first, and marks what is stale", async () => {
  const { fleet } = await wiredFleet(1000);
  fleet.now = Date.now() - 10 * MINUTE;
  await fleet.tick();
  for (const [index, one] of fleet.clusters.entries())
    Object.assign(one, { isDead: index % 100 === 99, isNeeded: index % 5 !== 3 });
  await fleet.tick();
  vi.useRealTimers();

  const { stdout: html } = await housekeeper("fleet status --fleet main -o html");
  const page = await open(html, { name: "fleet", viewport: { width: 1280, height: 1100 } });
  const grid = sectionOf(page, "Clusters by features");
  const rows = await grid.locator("tbody tr").allInnerTexts();
  expect([rows.length, rows[9], rows[10], rows[210]]).toEqual([
    1000,
    expect.stringMatching(/Unreachable.*UTC\s+stale: ready/s),
    expect.stringMatching(/Held.*held/s),
    expect.stringContaining("Healthy"),
  ]);
  expect(await grid.locator("tbody tr").first().locator(".good").count()).toBe(0);
  expect(await page.locator("dl").innerText()).toMatch(/need a person\s+210\s+Features held\s+1/);

  await grid.getByRole("region").evaluate((frame) => frame.scrollTo(0, 20_000));
  const [frame, heading] = [
    await grid.getByRole("region").boundingBox(),
    await grid.locator("thead th").first().boundingBox(),
  ];
  expect(Math.abs(heading.y - frame.y)).toBeLessThan(3);
  await grid.getByLabel("Filter").fill("unreachable");
  expect(await grid.locator("output").innerText()).toBe("10 of 1000, filtered by unreachable");
  await grid.getByLabel("Filter").fill("");
  const isHeld = await grid.locator("select[name=Feature] option", { hasText: ": held" }).innerText();
  await grid.locator("select[name=Feature]").selectOption(isHeld);
  expect(await grid.locator("output").innerText()).toMatch(/^200 of 1000/);
  expect(await page.locator("main > section").last().innerText()).toContain(
    "790 of 1000 clusters healthy, and 210 in need",
  );
  await expectToFitPhoneAndPaper(html, "fleet");
});

it("a fleet is narrowed to a region or an account, and a long name leaves its columns on the screen", async () => {
  const overview = fleetOverview(6);
  overview.clusters[0].cluster = `arn:aws:eks:us-east-2:444455556666:cluster/${"x".repeat(100)}`;
  const page = await open(asHtml(fleetView(overview, NOW)), { name: "fleet-long" });
  const grid = sectionOf(page, "Clusters by features");
  expect(await overflowOf(page)).toBe(0);
  await grid.locator("select[name=Region]").selectOption("eu-west-1");
  expect(await shownRows(grid)).toHaveLength(5);
  await grid.locator("select[name=Account]").selectOption("444455556666");
  expect(await shownRows(grid)).toEqual([]);
});

it.each([
  ["status", () => statusView(statusReport(HOSTILE), NOW)],
  ["scan", () => scanView(scanResult(HOSTILE))],
  ["fleet status", () => fleetView(fleetOverview(20, HOSTILE), NOW)],
])("users' text stays text on the page of %s", async (_, view) => {
  const page = await open(asHtml({ ...view(), subtitle: HOSTILE }));
  expect(await page.locator("main").innerText()).toContain(HOSTILE);
  expect([await page.locator("img").count(), await page.locator("script").count()]).toEqual([0, 1]);
  expect(await page.title()).toMatch(/^Housekeeper/);
});

it("suits light and dark", async () => {
  const html = await htmlOf("scan");
  const coloursIn = async (colorScheme) => {
    const page = await open(html, { colorScheme });
    const style = await page.evaluate(
      "(({ color, backgroundColor }) => [color, backgroundColor])(getComputedStyle(document.body))",
    );
    return style.map((colour) => (Number(/\d+/.exec(colour)[0]) > 128 ? "light" : "dark"));
  };
  expect([await coloursIn("light"), await coloursIn("dark")]).toEqual([
    ["dark", "light"],
    ["light", "dark"],
  ]);
});

// It comes last, since nothing clears these away.
it("a scan of 2,000 add-ons can be searched and sorted", async () => {
  const { ns } = cluster;
  const caches = Array.from({ length: 2000 }, (_, index) => redis("default", `${ns}-${index}`));
  await mapInParallel(caches, (one) => cluster.apply(...served(one, { clusterIP: "None" })));
  const table = sectionOf(await open(await htmlOf("scan")), "Add-ons, by cost");
  await table.locator("thead button").first().click();
  await table.locator("input").fill(`${ns}-199`);
  expect(await shownRows(table)).toEqual(["", ..."0123456789".split("")].map((last) => `default/${ns}-199${last}`));
});
