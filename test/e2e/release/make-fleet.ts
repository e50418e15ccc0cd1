// Runs a release's own dispatcher and worker until its table holds every kind of row.
import { MINUTE } from "../../../dev/harness/builders.ts";
import { FLEET, INTERVAL_MS, startHub } from "./hub.ts";

const arnOf = (name) => `arn:aws:eks:us-east-1:111122223333:cluster/${name}`;
const CAUSE = "the role cannot be assumed";
const OTHER_ACCOUNT = "arn:aws:eks:us-east-1:444455556666:";
const locationOf = (account, region) => ({ partition: "aws", account, region });

/** What differs between releases in the code that is called here. */
const INTERNALS = {
  "0.2.0": {
    async runPass({ load }, client, options) {
      let decision;
      const { runPass } = await load("shared/engine/pass.ts");
      const report = await runPass(client, { ...options, onDecision: (last) => (decision = last) });
      return { report, decision };
    },
    discovered: (members) => ({ members, unknown: [{ prefix: OTHER_ACCOUNT, cause: CAUSE }] }),
  },
  "0.3.0": {
    runPass: async ({ load }, client, options) => (await load("shared/engine/index.ts")).runPass(client, options),
    discovered(members, { locationArn }) {
      const unlisted = (location, cause) => ({
        location,
        members: [],
        unknown: [{ arn: locationArn(location), cause }],
      });
      return [
        { location: locationOf("111122223333", "us-east-1"), members, unknown: [] },
        unlisted(locationOf("444455556666", "us-east-1"), CAUSE),
        { ...unlisted(locationOf("111122223333", "af-south-1"), "the region is not enabled"), seemsClosed: true },
      ];
    },
  },
};

/** What the release's worker would see in the cluster. */
async function sight(release, kubeconfig) {
  const { Client } = await release.load("shared/kubernetes/client/client.ts");
  const { kubeconfigConnection } = await release.load("cli/access/kubeconfig.ts");
  const client = new Client(kubeconfigConnection({ kubeconfig }));
  const seen = await INTERNALS[release.version].runPass(release, client, { holder: "a worker", whenBusy: "wait" });
  client.close();
  return seen;
}

/** Returns the table's items, the queue's messages, and what the release itself makes of them at `now`. */
export async function makeFleet(release, cluster) {
  const modules = ["dispatch", "guard", "messages", "names", "queue", "serve", "summary", "table"];
  const code = Object.assign(
    {},
    ...(await Promise.all(modules.map((name) => release.load(`shared/aws/fleet/${name}.ts`)))),
  );
  const { report, decision } = await sight(release, cluster.plane.admin.kubeconfig);
  const hub = await startHub();
  const [table, queue] = [new code.DynamoTable(FLEET, hub.config), new code.SqsQueue(FLEET, hub.config)];
  const members = ["a", "b", "c", "dead"].map(arnOf);
  const swept = new Set();
  // The last permits are then in force when the cluster's grace period ends.
  let now = Date.now() + 30 * MINUTE;

  const discover = async () => INTERNALS[release.version].discovered(members, code);
  const dispatch = () => code.dispatch({ table, queue, now: () => now, intervalMs: INTERVAL_MS, discover });
  const pass = async (arn) =>
    arn === arnOf("dead")
      ? { summary: code.unreachableSummary("no answer", now) }
      : { summary: code.summaryOf(report, decision, now), marks: swept.has(arn) ? [] : code.marksIn(decision) };
  const tick = async (times) => {
    for (let count = 0; count < times; count++, now += INTERVAL_MS) {
      await dispatch();
      for (const { MessageBody } of hub.receive())
        await code.serve(code.parseWake(MessageBody, now), { table, now: () => now, pass });
    }
  };

  try {
    // Three clusters would lose a feature, and a person approves. Then more would, and it is held again.
    await tick(3);
    await release.housekeeper(["fleet", "approve", "cloudentity-auth"], { env: hub.envAt(now) });
    members.push(...["d", "e", "f"].map(arnOf));
    await tick(2);
    swept.add(arnOf("f"));
    await tick(1);
    // One has a mark that is not ripe yet. The other has a row and a message, and no pass.
    members.push(arnOf("young"), arnOf("new"));
    await dispatch();
    await code.serve({ cluster: arnOf("young"), due: now }, { table, now: () => now, pass });
    now += INTERVAL_MS;

    const [items, messages, state] = [hub.items(), hub.receive(), await table.readAll()];
    const meaning = {
      state: { ...state, holds: Object.fromEntries(state.holds) },
      losses: code.countLosses(state, now),
      wakes: messages.map(({ MessageBody }) => code.parseWake(MessageBody, now)),
    };
    const nextTick = { result: await dispatch(), items: hub.items(), messages: hub.receive() };
    return { now, items, messages, meaning, nextTick };
  } finally {
    await hub.stop();
  }
}
