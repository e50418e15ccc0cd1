import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { acquireLease } from "../../shared/engine/execute/lease.ts";
import { changes, definition, definitionMap, featureOf } from "../support/builders.ts";
import { housekeeper } from "../support/cli.ts";
import { onFirst, status } from "../support/proxy.ts";
import { eventually, useWorld } from "../support/world.ts";
import { isDelete, isLeaseWrite, isWrite, LEASE, PAST_LEASE, scenesIn } from "./support/scenes.ts";
import { watchedClient } from "./support/watched-client.ts";

const world = useWorld({ controllers: false, audit: false });
const { ask, leaseHolder, makeDue, marked, plain, running, serviceOf, standing, twins, withdraw } = scenesIn(world);

const isRelease = (request) => isLeaseWrite(request) && !JSON.parse(request.body).spec.holderIdentity;
const rivalPass = (options = {}) => world.pass(options, world.admin);

/** `spare` is due, and `late` is a feature that nothing asks for yet. */
async function beforeLateDemand() {
  await running(["late", "spare"]);
  await makeDue("late");
  await world.pass();
  await makeDue("spare");
  world.proxy.requests.length = 0;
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
    const steady = await world.uid(serviceOf("steady"));

    const writes = [];
    const passAs = (holder) => {
      const client = watchedClient(world, async (request, send) => {
        if (!isWrite(request) || isLeaseWrite(request)) return send(request);
        const before = await leaseHolder();
        return send(request).finally(async () => writes.push({ holder, holders: [before, await leaseHolder()] }));
      });
      return world.pass({ holder }, client);
    };
    // Each team adds a definition and most take it away again, with a pass after each change as its event would start.
    const team = async (index) => {
      const name = names[index % names.length];
      const asking = definitionMap(world.ns, `team-${index}`, definition({ [`x-${name}`]: true }));
      await world.apply(asking);
      const first = await passAs(`first-${index}`);
      if (index !== 1 && index !== 13) await world.remove(asking);
      return [first, await passAs(`second-${index}`)];
    };
    const reports = (await Promise.all(Array.from({ length: 20 }, (_, index) => team(index)))).flat();

    expect(reports.flatMap(({ problems }) => problems)).toEqual([]);
    expect(writes).not.toEqual([]);
    expect(writes.filter(({ holder, holders }) => !holders.every((one) => one?.startsWith(`${holder} `)))).toEqual([]);
    expect(await standing()).toEqual(["b", "d", "steady"]);
    expect([await world.uid(serviceOf("steady")), await marked(), await leaseHolder()]).toEqual([
      steady,
      [],
      undefined,
    ]);
  });
});

describe("word left on the Lease", () => {
  it.for([
    ["an automatic pass", () => world.pass()],
    ["a cleanup", () => world.cleanup()],
  ])("is answered by %s even as it releases the Lease", async ([, act]) => {
    await beforeLateDemand();
    world.proxy.intercept = onFirst(isRelease, leaveWord);
    expect((await act()).problems).toEqual([]);
    expect([await standing(), await leaseHolder()]).toEqual([["late"], undefined]);
  });

  it("is answered though the answer to taking it is lost", async () => {
    await beforeLateDemand();
    const atRelease = onFirst(isRelease, leaveWord);
    const atTaking = onFirst(
      (request) => isLeaseWrite(request) && !isRelease(request) && world.proxy.requests.some(isRelease),
      (_, forward) => forward().then(() => "drop"),
    );
    world.proxy.intercept = (request, forward) => atRelease(request) ?? atTaking(request, forward);
    await world.pass();
    expect(await standing()).toEqual(["late"]);
  });

  it("is answered by a cleanup that follows a holder that never did", async () => {
    await beforeLateDemand();
    const lease = await acquireLease(world.admin, { holder: "out of time", whenBusy: "wait" });
    await leaveWord();
    await lease.abandon();
    await world.cleanup();
    expect(await standing()).toEqual(["late"]);
  });

  it("is answered by the rules of an automatic pass, not by the cleanup's", async () => {
    await running(["later", "spare"]);
    await withdraw("spare");
    world.proxy.intercept = onFirst(isRelease, async () => {
      await withdraw("later");
      await rivalPass();
    });
    await world.cleanup({ skipGracePeriod: true });
    expect([await standing(), await marked()]).toEqual([["later"], ["later"]]);
  });

  it("is not left by a manual command, which waits its turn", async () => {
    await twins();
    const lease = await acquireLease(world.admin, { holder: "another", whenBusy: "wait" });
    const waitedFor = [];
    const cleanup = world.cleanup({}, { onWait: (holder) => waitedFor.push(holder) });
    await eventually(() => waitedFor.length).toBeGreaterThan(1);
    expect(await standing()).toEqual(["spare", "wanted"]);
    expect(await lease.releaseUnlessWoken()).toBe(false);
    await cleanup;
    expect(await standing()).toEqual(["wanted"]);
  });
});

describe("a holder that stops", () => {
  it("blocks others only until its Lease runs out", async () => {
    await running(["spare", "wanted"], { gracePeriod: "0s" });
    await withdraw("spare");
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    await world.patch(LEASE, { spec: { holderIdentity: "dead", leaseDurationSeconds: 20, renewTime } });
    expect((await world.pass()).deferred).toBe("LeaseHeld");
    expect(await standing()).toEqual(["spare", "wanted"]);

    // Half-way through, a pass waits for the end instead of leaving word that nobody would read.
    world.advance(11_000);
    const report = await world.pass({ onWait: () => world.advance(2_000) });
    expect([report.deferred, await standing()]).toEqual([undefined, ["wanted"]]);
  });

  it("deletes no more once it cannot renew its Lease", async () => {
    await running([featureOf("slow", [serviceOf("second"), serviceOf("first")])]);
    await makeDue("slow");
    const atDelete = onFirst(isDelete, (_, forward) => sleep(1_000).then(forward));
    world.proxy.intercept = (request, forward) =>
      isLeaseWrite(request) && world.proxy.requests.some(isDelete)
        ? status(500, "InternalError")
        : atDelete(request, forward);
    const { problems } = await world.pass({ leaseSeconds: 1 });
    expect(problems).toMatchObject([{ reason: "LeaseUnavailable" }]);
    expect(await standing()).toContain("second");
  });

  it("cannot delete on stale knowledge when its frozen process wakes", async () => {
    await running([featureOf("frozen", [serviceOf("second"), serviceOf("first")])], { gracePeriod: "0s" });
    await withdraw("frozen");
    const before = await world.list("v1", "Service", world.ns);

    const command = housekeeper("reconcile", { env: { KUBECONFIG: world.proxiedKubeconfig } });
    onTestFinished(() => void command.child.kill("SIGKILL"));
    world.proxy.intercept = onFirst(isDelete, async (_, forward) => {
      command.child.kill("SIGSTOP");
      await ask("frozen");
      world.advance(PAST_LEASE);
      await rivalPass();
      const answer = await forward();
      command.child.kill("SIGCONT");
      return answer;
    });
    await command;
    expect(world.proxy.requests.filter(isDelete)).toHaveLength(1);
    const uids = (services) => services.map(({ metadata }) => metadata.uid);
    expect(uids(await world.list("v1", "Service", world.ns))).toEqual(uids(before));
    expect(changes(await rivalPass())).toEqual([]);
  });

  it("cannot have a delete that it gave up on land after demand has returned", async () => {
    await running(["returns", "spare"]);
    await makeDue("returns", "spare");
    const deadline = new AbortController();
    const underWay = [];
    world.proxy.intercept = (request, forward) => {
      if (!isDelete(request)) return undefined;
      if (underWay.push(forward) === 2) deadline.abort();
      return "hang";
    };
    await world.pass({ signal: deadline.signal });
    await ask("returns");
    await rivalPass();
    await Promise.all(underWay.map((forward) => forward()));
    expect(await standing()).toEqual(["returns"]);
  });

  it("stops no other work when a reprieved object refuses every write", async () => {
    await twins();
    await world.install({ features: [plain("new")] });
    await ask("new", "spare");
    await world.remove(LEASE);
    world.proxy.intercept = (request) =>
      isWrite(request) && request.path.endsWith("/services/spare") ? status(403, "Forbidden") : undefined;
    await world.pass();
    expect([await standing(), await marked()]).toEqual([["new", "spare", "wanted"], []]);
  });
});
