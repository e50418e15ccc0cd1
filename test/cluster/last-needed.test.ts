import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { PAST_GRACE, scenesIn } from "../safety/support/scenes.ts";
import { MINUTE } from "../../dev/harness/builders.ts";
import { removalNotice } from "../../shared/aws/lambda/notice.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { plain, running, standing, withdraw } = scenesIn(cluster);

describe("who last needed a feature", () => {
  it("is in the report, the status, the Events and `why`, even after the removal", async () => {
    await running(["store"]);
    await withdraw("store");
    const [marked] = (await cluster.pass()).features;
    const last = {
      lastNeededBy: [{ source: { name: "wants-store" }, at: "GET /orders" }],
      lastNeededAt: marked.lastNeededAt,
    };
    expect(Date.parse(marked.lastNeededAt)).toBeGreaterThan(Date.now() - MINUTE);
    cluster.advance(PAST_GRACE);
    expect((await cluster.pass()).features).toMatchObject([last]);
    const { status: stored, metadata } = await cluster.get(plain("store"));
    expect([await standing(), stored]).toMatchObject([[], last]);

    const sentence = `last needed by ConfigMap ${cluster.ns}/wants-store key openapi.yaml (GET /orders) until ${marked.lastNeededAt}`;
    const events = (await cluster.list("v1", "Event", "default")).filter(
      ({ involvedObject }) => involvedObject.uid === metadata.uid,
    );
    expect(
      events
        .filter(({ message }) => message.includes(sentence))
        .map(({ reason }) => reason)
        .toSorted(),
    ).toEqual(["Marked", "Removed"]);
    expect((await cluster.cli("why store")).stdout).toContain(sentence);
  });

  it("is announced once by a function, though a pipeline made the mark", async () => {
    await running(["store"]);
    await withdraw("store");
    await cluster.pass();
    const notice = async () => {
      const { report, unannounced } = await cluster.runPass({ announces: true });
      return removalNotice("prod", "eu-west-3", [...unannounced, ...report.changes])?.message;
    };
    expect(await notice()).toMatch(
      /Marked for removal from store .*\n.*Service.*\n.*last needed by ConfigMap .*wants-store/,
    );
    expect(await notice()).toBeUndefined();
    cluster.advance(PAST_GRACE);
    expect(await notice()).toMatch(/Removed from store .*\n.*\n.*last needed by/);
  });
});
