// The pages say what the judge says, and promise no more.
import { expect, it } from "vitest";
import { redis, served } from "../../../dev/harness/add-ons.ts";
import { deployment } from "../../../dev/harness/builders.ts";
import { useCluster } from "../../support/cluster.ts";
import { previewsIn } from "../../support/previews.ts";
import { asking } from "../../support/teams.ts";
import { sectionOf, shownRows, useBrowser } from "./browser.ts";

const open = useBrowser();
const cluster = useCluster({ audit: false, kusk: false });
const { policy, addPreviews } = previewsIn(cluster);
const pageOf = async (command) => open((await cluster.cli(`${command} -o html`)).stdout);

it.for([
  { idle: 3, promised: 0, holds: ["PossibleCallers", "TooManyRemovals"] },
  { idle: 2, promised: 2, holds: ["PossibleCallers"] },
])(
  "status promises $promised of $idle idle add-ons' sleeps, and names each hold once",
  async ({ idle, promised, holds }) => {
    const [suspected] = await addPreviews(idle + 1);
    await cluster.apply(deployment(suspected, "shop"));
    await cluster.install({ features: [policy()], settings: { maxRemovals: 2 } });
    await cluster.pass();
    const page = await pageOf("status");
    expect(await shownRows(sectionOf(page, "What is next"))).toHaveLength(promised);
    const told = await sectionOf(page, "Needs a person").innerText();
    expect(told.match(/PossibleCallers|TooManyRemovals/g).toSorted()).toEqual(holds);
  },
);

it("scan gives each mock its own asker, and calls an orphaned mock and a circle of add-ons idle", async () => {
  const naming = (name, peer) =>
    redis(cluster.ns, name, { container: { env: [{ name: "PEER", value: `${peer}:6379` }] } });
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(...["stock", "orders", "gone"].map((name) => asking(cluster.ns, name)));
  await cluster.apply(...served(naming("ping", "pong")), ...served(naming("pong", "ping")));
  await cluster.pass();
  await cluster.remove(asking(cluster.ns, "gone"));
  const rows = await sectionOf(await pageOf("scan"), "Add-ons, by cost")
    .locator("tbody tr")
    .allInnerTexts();
  const said = rows.map((row) => row.match(/\b(?:idle|used|unknown)\b|(?<=ConfigMap \S+\/)\w+/g));
  expect(said.map((words) => [...new Set(words)].join(" ")).toSorted()).toEqual([
    "idle",
    "idle",
    "idle",
    "used orders",
    "used stock",
  ]);
});
