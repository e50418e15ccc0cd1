// What must not be called quiet, in a real Prometheus. Each case has a twin that is quiet.
import { describe, expect, it } from "vitest";
import { redis } from "../../dev/harness/add-ons.ts";
import { now, redisWith, twinHistories, TWINS, verdictsOnTwins } from "../support/traffic-twins.ts";
import { flooring, labelled, moving, standInFor, trafficOf, usePrometheus } from "../support/traffic.ts";

const target = (name, labels) => ({ name, labels, samples: [[now - 60, 1]] });
const prometheus = usePrometheus(() => [
  ...twinHistories(),
  ...labelled(redisWith(), { namespace: "unused" }),
  ...labelled(redisWith({ uses: [now - 125] }), { namespace: "just-used" }),
  ...labelled(redisWith(), { namespace: "named", cluster: 'st"aging' }),
  ...labelled(redisWith({ uses: [now - 1000] }), { namespace: "twice", cluster: "prod" }),
  ...labelled(redisWith(), { namespace: "twice", cluster: 'st"aging' }),
  ...labelled(redisWith(), { namespace: "hub" }),
  ...labelled(redisWith({ to: now - 1000 }), { namespace: "hub", cluster: "prod" }),
  ...redisWith({ labels: { namespace: "podless", instance: "10.0.0.1:9121" } }),
  ...redisWith({ labels: { store: "static", instance: "10.0.0.2:9121" } }),
  ...["loki", "mimir"].map((cluster) => target("up", { cluster, job: cluster })),
  target("up", { job: "kubelet" }),
  ...["prod", "staging"].map((cluster) => target("up_clusters", { cluster, job: "kubelet" })),
  ...[{}, { cluster: "prod" }].map((name) => target("up_hub", { job: "kubelet", ...name })),
]);

const ask = async (namespace, url, more?) =>
  (await trafficOf([redis(namespace)], { url, now, window: "2h", ...more }))[0];
const through = async (serve, namespace = "unused", more?) =>
  ask(namespace, (await standInFor(prometheus, serve)).url, more);
const unknownFor = (words) => ({ state: "unknown", reason: expect.stringContaining(words) });

describe("counters", () => {
  it.for(TWINS.map(([name, state, words], index) => [name, state, words, index]))(
    "%s: %s",
    async ([, state, words, index]) => {
      expect(await verdictsOnTwins(index, prometheus.url)).toMatchObject([
        { state, reason: expect.stringContaining(words) },
        { state: "quiet" },
      ]);
    },
  );
});

describe("a store's own times", () => {
  it.for([0, 7, 50])("are looked past if they are multiples of the step, %i s before the end", async (earlier) => {
    const moment = { now: now - earlier };
    expect((await through(flooring, "just-used", moment)).state).toBe("active");
    expect((await through(flooring, "unused", moment)).state).toBe("quiet");
  });

  it("are looked past if only some queries get them", async () => {
    const some = (parameters, forward) =>
      parameters.get("query").includes("cmd!~") ? flooring(parameters, forward) : forward();
    expect([(await through(some, "just-used")).state, (await through(some)).state]).toEqual(["active", "quiet"]);
  });

  const dated = (seconds) => async (parameters, forward) => {
    const time = Number(parameters.get("time"));
    if (!time) return forward();
    parameters.set("time", time - seconds);
    const body = await forward();
    for (const { value } of body.data.result) value[0] = time;
    return body;
  };
  const cutShort = (periods) => (parameters, forward) => {
    if (parameters.has("end") && parameters.get("query").includes("cmd!~"))
      parameters.set("end", parameters.get("end") - periods * parameters.get("step"));
    return forward();
  };
  it.for([
    ["every range is moved", (by) => moving((time) => time - by)],
    ["a result is older than its date", dated],
    ["an empty result covers less than was asked", cutShort],
  ])("leave it unknown if %s", async ([, store]) => {
    expect(await through(store(1))).toMatchObject(unknownFor("other times"));
    expect((await through(store(0))).state).toBe("quiet");
  });
});

describe("a store's remarks", () => {
  const INFO = 'PromQL info: metric might not be a counter, name does not end in _total/_sum/_count/_bucket: "a"';
  const LOSS = "PromQL info: ignored histograms in a range containing both floats and histograms";
  const adding = (more) => async (_, forward) => ({ ...(await forward()), ...more });

  it.for([{ warnings: [INFO, "a store is down"] }, { warnings: [LOSS] }, { infos: [LOSS] }, { warnings: "down" }])(
    "%j forbids quiet, and a remark on the query does not",
    async (remarks) => {
      expect(await through(adding(remarks))).toMatchObject(unknownFor("may be partial"));
      expect((await through(adding({ warnings: [INFO], infos: [INFO] }))).state).toBe("quiet");
    },
  );

  it("a histogram is not read as zero", async () => {
    const withHistogram = async (_, forward) => {
      const body = await forward();
      body.data.result.push({ metric: {}, histograms: [[now, { count: "1" }]] });
      return body;
    };
    expect(await through(withHistogram)).toMatchObject(unknownFor("not a number"));
  });
});

describe("several clusters", () => {
  /** A store whose targets are not Loki's, Mimir's and one kubelet, but those under another name. */
  const holding = (store) => (parameters, forward) => {
    if (store !== "monitors") parameters.set("query", parameters.get("query").replaceAll("(up", `(up_${store}`));
    return forward();
  };

  it.for([
    ["monitors", "unused", "quiet"],
    ["monitors", "named", "unknown"],
    ["clusters", "unused", "unknown"],
    ["hub", "unused", "unknown"],
    ["none", "named", "quiet"],
    ["none", "twice", "unknown"],
    ["none", "hub", "unknown"],
  ])("among targets of %s, the add-on %s is %s", async ([store, namespace, state]) => {
    expect(await through(holding(store), namespace)).toMatchObject(
      state === "quiet" ? { state } : unknownFor("--prometheus-label"),
    );
  });

  it.for([
    ["twice", "cluster=prod", "active"],
    ["twice", 'cluster=st"aging', "quiet"],
    ["twice", 'cluster=x",cluster=~".*', "unknown"],
    ["hub", "cluster=", "quiet"],
  ])("%s with the label %s is %s", async ([namespace, label, state]) => {
    expect((await ask(namespace, prometheus.url, { labels: [label] })).state).toBe(state);
  });
});

it.for([
  ["podless", "store=", "lack the labels namespace and pod"],
  ["anywhere", "store=static", "lack the labels namespace and pod"],
  ["anywhere", "store=", "Prometheus has no series"],
])("tells series with no owner from none at all: %s, %s", async ([namespace, label, words]) => {
  expect(await ask(namespace, prometheus.url, { labels: [label] })).toMatchObject(unknownFor(words));
});
