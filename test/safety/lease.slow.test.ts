import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { acquireLease } from "../../shared/writing/lease.ts";
import { changes, definition, definitionMap, featureOf } from "../../dev/harness/builders.ts";
import { housekeeper } from "../../dev/harness/cli.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { onFirst, status } from "../../dev/harness/proxy.ts";
import { isDelete, isLeaseWrite, isWrite, LEASE, PAST_LEASE, scenesIn } from "./support/scenes.ts";
import { watchedClient } from "./support/watched-client.ts";

const cluster = useCluster({ audit: false });
const { ask, leaseHolder, makeDue, marked, plain, running, serviceOf, standing, twins, withdraw } = scenesIn(cluster);

const isRelease = (request) => isLeaseWrite(request) && !JSON.parse(request.body).spec.holderIdentity;
const rivalPass = (options = {}) => cluster.pass(options, cluster.admin);

/** `spare` is due, and `late` is a feature that nothing asks for yet. */
async function beforeLateDemand() {
  await running(["late", "spare"]);
  await makeDue("late");
  await cluster.pass();
  await makeDue("spare");
  cluster.proxy.requests.length = 0;
}

async function leaveWord() {
  await ask("late");
  expect((await rivalPass()).deferred).toBe("LeaseHeld");
}

describe("twenty passes at once", () => {
  it("write one at a time while definitions come and go, and leave the cluster right with no further tick", async () => {
    const names = ["a", "b", "c", "d", "e"];
    await running([...names, "steady"], { gracePeriod: "0s" });
    await withdraw(...names);
    const steady = await cluster.uid(serviceOf("steady"));

    const writes = [];
    const passAs = (holder) => {
      const client = watchedClient(cluster, async (request, send) => {
        if (!isWrite(request) || isLeaseWrite(request)) return send(request);
        const before = await leaseHolder();
        return send(request).finally(async () => writes.push({ holder, holders: [before, await leaseHolder()] }));
      });
      return cluster.pass({ holder }, client);
    };
    // Each team adds a definition and most take it away again, with a pass after each change as its event would start.
    const team = async (index) => {
      const name = names[index % names.length];
      const asking = definitionMap(cluster.ns, `team-${index}`, definition({ [`x-${name}`]: true }));
      await cluster.apply(asking);
      const first = await passAs(`first-${index}`);
      if (index !== 1 && index !== 13) await cluster.remove(asking);
      return [first, await passAs(`second-${index}`)];
    };
    const reports = (await Promise.all(Array.from({ length: 20 }, (_, index) => team(index)))).flat();

    expect(reports.flatMap(({ problems }) => problems)).toEqual([]);
    expect(writes).not.toEqual([]);
    expect(writes.filter(({ holder, holders }) => !holders.every((one) => one?.startsWith(`${holder} `)))).toEqual([]);
    expect(await standing()).toEqual(["b", "d", "steady"]);
    expect([await cluster.uid(serviceOf("steady")), await marked(), await leaseHolder()]).toEqual([
      steady,
      [],
      undefined,
    ]);
  });
});

describe("a requeue request", () => {
  it.for([
    ["an automatic pass", () => cluster.pass()],
    ["a cleanup", () => cluster.cleanup()],
  ])("is answered by %s even as it releases the Lease", async ([, act]) => {
    await beforeLateDemand();
    cluster.proxy.intercept = onFirst(isRelease, leaveWord);
    expect((await act()).problems).toEqual([]);
    expect([await standing(), await leaseHolder()]).toEqual([["late"], undefined]);
  });

  it("is answered though the answer to taking it is lost", async () => {
    await beforeLateDemand();
    const atRelease = onFirst(isRelease, leaveWord);
    const atTaking = onFirst(
      (request) => isLeaseWrite(request) && !isRelease(request) && cluster.proxy.requests.some(isRelease),
      (_, forward) => forward().then(() => "drop"),
    );
    cluster.proxy.intercept = (request, forward) => atRelease(request) ?? atTaking(request, forward);
    await cluster.pass();
    expect(await standing()).toEqual(["late"]);
  });

  it("is answered by a cleanup that follows a holder that never did", async () => {
    await beforeLateDemand();
    const lease = await acquireLease(cluster.admin, { holder: "out of time", whenBusy: "wait" });
    await leaveWord();
    await lease.abandon();
    await cluster.cleanup();
    expect(await standing()).toEqual(["late"]);
  });

  it("is answered by the rules of an automatic pass, not by the cleanup's", async () => {
    await running(["later", "spare"]);
    await withdraw("spare");
    cluster.proxy.intercept = onFirst(isRelease, async () => {
      await withdraw("later");
      await rivalPass();
    });
    await cluster.cleanup({ skipGracePeriod: true });
    expect([await standing(), await marked()]).toEqual([["later"], ["later"]]);
  });

  it("is not left by a manual command, which waits its turn", async () => {
    await twins();
    const lease = await acquireLease(cluster.admin, { holder: "another", whenBusy: "wait" });
    const waitedFor = [];
    const cleanup = cluster.cleanup({}, { onWait: (holder) => waitedFor.push(holder) });
    await eventually(() => waitedFor.length).toBeGreaterThan(1);
    expect(await standing()).toEqual(["spare", "wanted"]);
    expect(await lease.releaseUnlessRequeued()).toBe(false);
    await cleanup;
    expect(await standing()).toEqual(["wanted"]);
  });
});

describe("a holder that stops", () => {
  it("blocks others only until its Lease runs out", async () => {
    await running(["spare", "wanted"], { gracePeriod: "0s" });
    await withdraw("spare");
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    await cluster.patch(LEASE, { spec: { holderIdentity: "dead", leaseDurationSeconds: 20, renewTime } });
    expect((await cluster.pass()).deferred).toBe("LeaseHeld");
    expect(await standing()).toEqual(["spare", "wanted"]);

    // Half-way through, a pass waits for the end instead of asking for a requeue that nobody would serve.
    cluster.advance(11_000);
    const report = await cluster.pass({ onWait: () => cluster.advance(2_000) });
    expect([report.deferred, await standing()]).toEqual([undefined, ["wanted"]]);
  });

  it("deletes no more once it cannot renew its Lease", async () => {
    await running([featureOf("slow", [serviceOf("second"), serviceOf("first")])]);
    await makeDue("slow");
    const atDelete = onFirst(isDelete, (_, forward) => sleep(1_000).then(forward));
    cluster.proxy.intercept = (request, forward) =>
      isLeaseWrite(request) && cluster.proxy.requests.some(isDelete)
        ? status(500, "InternalError")
        : atDelete(request, forward);
    const { problems } = await cluster.pass({ leaseSeconds: 1 });
    expect(problems).toMatchObject([{ reason: "LeaseUnavailable" }]);
    expect(await standing()).toContain("second");
  });

  it("cannot delete on stale knowledge when its frozen process wakes", async () => {
    await running([featureOf("frozen", [serviceOf("second"), serviceOf("first")])], { gracePeriod: "0s" });
    await withdraw("frozen");
    const before = await cluster.list("v1", "Service", cluster.ns);

    const command = housekeeper("reconcile", { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
    onTestFinished(() => void command.child.kill("SIGKILL"));
    cluster.proxy.intercept = onFirst(isDelete, async (_, forward) => {
      command.child.kill("SIGSTOP");
      await ask("frozen");
      cluster.advance(PAST_LEASE);
      await rivalPass();
      const answer = await forward();
      command.child.kill("SIGCONT");
      return answer;
    });
    await command;
    expect(cluster.proxy.requests.filter(isDelete)).toHaveLength(1);
    const uids = (services) => services.map(({ metadata }) => metadata.uid);
    expect(uids(await cluster.list("v1", "Service", cluster.ns))).toEqual(uids(before));
    expect(changes(await rivalPass())).toEqual([]);
  });

  it("cannot have a delete that it gave up on land after demand has returned", async () => {
    await running(["returns", "spare"]);
    await makeDue("returns", "spare");
    const deadline = new AbortController();
    const underWay = [];
    cluster.proxy.intercept = (request, forward) => {
      if (!isDelete(request)) return undefined;
      if (underWay.push(forward) === 2) deadline.abort();
      return "hang";
    };
    await cluster.pass({ signal: deadline.signal });
    await ask("returns");
    await rivalPass();
    await Promise.all(underWay.map((forward) => forward()));
    expect(await standing()).toEqual(["returns"]);
  });

  it("stops no other work when a reprieved object refuses every write", async () => {
    await twins();
    await cluster.install({ features: [plain("new")] });
    await ask("new", "spare");
    await cluster.remove(LEASE);
    cluster.proxy.intercept = (request) =>
      isWrite(request) && request.path.endsWith("/services/spare") ? status(403, "Forbidden") : undefined;
    await cluster.pass();
    expect([await standing(), await marked()]).toEqual([["new", "spare", "wanted"], []]);
  });
});
