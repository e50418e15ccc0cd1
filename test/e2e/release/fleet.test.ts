// The rows and messages that a fleet of a release left must mean to today's code what they meant to that release.
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { dispatch } from "../../../shared/aws/fleet/dispatch.ts";
import { countLosses } from "../../../shared/aws/fleet/guard.ts";
import { parseWake } from "../../../shared/aws/fleet/messages.ts";
import { SqsQueue } from "../../../shared/aws/fleet/queue.ts";
import { serve } from "../../../shared/aws/fleet/serve.ts";
import { unreachableSummary } from "../../../shared/aws/fleet/summary.ts";
import { DynamoTable } from "../../../shared/aws/fleet/table.ts";
import { FLEET, INTERVAL_MS, startHub } from "./hub.ts";
import { readFixture } from "./released-build.ts";

/** With the JSON texts parsed, so that a later release may add keys to them. */
const opened = ({ id, ...attributes }) => ({
  id,
  ...Object.fromEntries(Object.entries(attributes).map(([name, { N, S }]) => [name, JSON.parse(N ?? S)])),
});
const openedMessage = ({ MessageBody, DelaySeconds }) => ({ body: JSON.parse(MessageBody), DelaySeconds });

describe.each(["0.2.0", "0.3.0"])("a fleet that release %s left", (version) => {
  const { now, items, messages, meaning, nextTick } = JSON.parse(readFixture(version, "fleet.json"));

  let hub, table;
  beforeEach(async () => {
    hub = await startHub(items);
    table = new DynamoTable(FLEET, hub.config);
  });
  afterEach(() => hub.stop());

  it("has rows that open whole, and that hold the same feature", async () => {
    const state = await table.readAll();
    expect({ ...state, holds: Object.fromEntries(state.holds) }).toMatchObject(meaning.state);
    expect(meaning.losses).toContainEqual(expect.objectContaining({ feature: "cloudentity-auth", isHeld: true }));
    expect(countLosses(state, now)).toMatchObject(meaning.losses);
  });

  it("has messages that ask for the same passes", () => {
    expect(messages).not.toEqual([]);
    expect(messages.map(({ MessageBody }) => parseWake(MessageBody, now))).toMatchObject(meaning.wakes);
  });

  it("gives the pass for a stored message its stored permits", async () => {
    const [{ cluster, permits }] = meaning.state.clusters;
    let given;
    const pass = async (arn, readPermits) => {
      given = { cluster: arn, permits: await readPermits() };
      return { summary: unreachableSummary("no answer", now) };
    };
    expect(await serve(parseWake(messages[0].MessageBody, now), { table, now: () => now, pass })).toBe("Served");
    expect(permits).toHaveLength(1);
    expect(given).toMatchObject({ cluster, permits });
  });

  it("has the next tick that the release itself would have run", async () => {
    const queue = new SqsQueue(FLEET, hub.config);
    const discover = () => Promise.reject(new Error("the stored row says that no discovery is due"));
    const result = await dispatch({ table, queue, now: () => now, intervalMs: INTERVAL_MS, discover });
    expect(result).toMatchObject(nextTick.result);
    expect(hub.items().map(opened)).toMatchObject(nextTick.items.map(opened));
    expect(hub.receive().map(openedMessage)).toMatchObject(nextTick.messages.map(openedMessage));
  });
});
