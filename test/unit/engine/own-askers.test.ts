import { describe, expect, it } from "vitest";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { configMap, definitionMap, deployment, feature, listed, UNREADABLE } from "../../../dev/harness/builders.ts";
import { decide } from "../../../shared/engine/plan/decide.ts";
import { settingsOf, snapshotOf } from "../../support/snapshots.ts";

const marked = (object, labels, release = "shop") =>
  withMetadata(object, { labels, annotations: { "meta.helm.sh/release-name": release } });
const CHART = { "helm.sh/chart": "my-redis-1.0.0" };
const calling = (address, name = "caller") => configMap("shop", name, { address });
const volumes = ["my-redis-config", "common"].map((name) => ({ name, configMap: { name } }));
const REDIS = marked(deployment("shop", "my-redis", { pod: { volumes } }), CHART);

async function demandWith(...objects) {
  const pointsAt = "shop/my-redis";
  const neededWhen = [
    { object: { apiVersion: "v1", kind: "ConfigMap", path: "data.address", pointsAt } },
    { object: { apiVersion: "apps/v1", kind: "Deployment", pointsAt } },
    { document: { pointsAt } },
  ];
  const cache = feature("cache", { neededWhen, scaleToZero: [listed(REDIS)] });
  return decide(await snapshotOf([settingsOf(), cache, ...objects]), {}).verdicts.get("cache").demand;
}

describe("who asks for a listed workload's feature", () => {
  it.for([
    ["its own chart", marked(calling("my-redis"), CHART), "Unused"],
    ["its own chart in mid-upgrade", marked(calling("my-redis"), { "helm.sh/chart": "my-redis-2.1.0" }), "Unused"],
    ["a ConfigMap that it mounts and that bears its name", calling("my-redis", "my-redis-config"), "Unused"],
    ["a ConfigMap that it may share", calling("my-redis", "common"), "Needed"],
    ["a parent chart", marked(calling("my-redis"), { "helm.sh/chart": "shop-1.0.0" }), "Needed"],
    ["a parent chart with no labels", marked(calling("my-redis"), {}), "Needed"],
    ["another release of its chart", marked(calling("my-redis"), CHART, "other"), "Needed"],
    ["the name of one of its pods", calling("my-redis-0.my-redis:6379"), "Needed"],
    ["a variable for its namespace", calling("redis://my-redis.$(POD_NAMESPACE).svc:6379"), "Needed"],
    ["the variable that Kubernetes sets", calling("$(MY_REDIS_SERVICE_HOST)"), "Needed"],
    ["an SRV name", calling("dnssrv+_redis._tcp.my-redis.shop.svc"), "Needed"],
    ["another Service's variable", calling("$(NOT_MY_REDIS_SERVICE_HOST)"), "Unused"],
  ])("%s", async ([, object, demand]) => {
    expect(await demandWith(REDIS, object)).toBe(demand);
  });

  it("counts an application of its own chart, and a ConfigMap that it shares with one", async () => {
    const application = deployment("shop", "server", { container: { args: ["my-redis:6379"] } });
    expect(await demandWith(REDIS, marked(application, CHART))).toBe("Needed");
    const shared = calling("my-redis", "my-redis-config");
    expect(await demandWith(REDIS, shared, deployment("shop", "app", { pod: { volumes } }))).toBe("Needed");
  });

  it("is not held by an unreadable definition, unless that holds its name", async () => {
    expect(await demandWith(REDIS, definitionMap("team", "api", UNREADABLE))).toBe("Unused");
    expect(await demandWith(REDIS, definitionMap("team", "api", `${UNREADABLE}my-redis`))).toBe("Unknown");
    expect(await demandWith(REDIS, definitionMap("team", "api", `${UNREADABLE}x-housekeeper: cache`))).toBe("Unknown");
  });

  it("is in doubt about its release while the workload is missing", async () => {
    expect(await demandWith(marked(calling("my-redis"), CHART))).toBe("Unknown");
  });
});
