// A step in an output about many clusters must reach the one that it is about. Both clusters here are named prod.
import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { kubeconfigOf } from "../../../dev/harness/cli.ts";
import { HUB, MEMBER } from "../../../dev/harness/fleet/accounts.ts";
import { LocalFleet } from "../../../dev/harness/fleet/local-fleet.ts";
import { SETTINGS } from "../../safety/support/scenes.ts";
import { terminal } from "../../support/terminal.ts";

const fleet = new LocalFleet();
let near, far;

const shellIn = async (account) => terminal({ cli: fleet.installed.cli, env: await fleet.accounts.adminOf(account) });
const installed = () => Promise.all([near, far].map((cluster) => cluster.exists(SETTINGS)));

beforeAll(async () => {
  await fleet.start();
  [near, far] = [await fleet.addCluster(HUB, "prod"), await fleet.addCluster(MEMBER, "prod")];
  for (const account of [HUB, MEMBER]) await fleet.cli("fleet enrol prod", account);
  await Promise.all([near.rbacInForce(), far.rbacInForce()]);
});
afterAll(() => fleet.stop());

beforeEach(async () => {
  for (const cluster of [near, far]) if (await cluster.exists(SETTINGS)) await cluster.remove(SETTINGS);
});

it.for(["text", "json"])("fleet status, as %s, names it by its ARN, which another account refuses", async (format) => {
  await fleet.tick();
  const { stdout } = await fleet.cli(`fleet status -o ${format}`);
  const install = async (account) =>
    (await shellIn(account)).follow("housekeeper install", stdout, { having: far.arn });
  expect(await install(HUB)).toMatchObject({ text: expect.stringContaining(`is in the account ${MEMBER}`) });
  expect(await installed()).toEqual([false, false]);
  await install(MEMBER);
  expect(await installed()).toEqual([false, true]);
});

it.for(["text", "json"])("status --all-contexts, as %s, names its context", async (format) => {
  const { shell, follow } = terminal();
  const kubeconfig = kubeconfigOf({ near: near.plane, far: far.plane });
  const { stdout } = await shell(`housekeeper status --all-contexts -o ${format} --kubeconfig ${kubeconfig}`);
  await follow("housekeeper install", stdout, { having: "--context far" });
  expect(await installed()).toEqual([false, true]);
});

it("doctor takes an ARN, but not with another region", async () => {
  expect((await fleet.cli(`doctor --eks ${near.arn}`)).stdout).toContain("in the fleet main");
  expect(await fleet.cli(`doctor --eks ${near.arn} --region eu-west-3`)).toMatchObject({ status: 2 });
});

it("dispatch, asked for a preview, points to the fleet's status", async () => {
  await fleet.tick();
  const { message } = await fleet.dispatch.invoke({ dryRun: true }).catch((error) => error);
  const { text } = await (await shellIn(HUB)).follow("housekeeper fleet status --fleet ?", message);
  expect(text).toMatch(/CLUSTER +HEALTH[^]*of 2 clusters healthy/);
});
