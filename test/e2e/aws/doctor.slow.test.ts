import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { useEks } from "../../support/aws/eks.ts";
import { activeCluster, eksError } from "../../../dev/local-aws/eks-api.ts";
import { startAccount } from "../../support/aws/account.ts";
import { filterPattern } from "../../../infra/stack/filter-pattern.ts";
import { feature } from "../../../dev/harness/builders.ts";

const ROLE = "arn:aws:iam::111122223333:role/functions";
const ENTRY_PATH = `/clusters/local/access-entries/${ROLE}`;
const ENTRY = { clusterName: "local", username: "housekeeper", kubernetesGroups: ["housekeeper"] };

const eks = useEks();
let account;

const onAws = (...args: string[]) => eks.installed.housekeeper(args, { ...eks.aws.env, AWS_ENDPOINT_URL: account.url });
const parsed = ({ status, stdout }) => {
  const { findings } = JSON.parse(stdout);
  return { status, findings, faults: findings.filter((finding) => finding.status !== "ok") };
};
const doctor = async () => parsed(await eks.cli("doctor -o json"));
const doctorOnAws = async () => parsed(await onAws("doctor", "--eks", "local", "-o", "json"));
const changeCluster = (fields) =>
  eks.aws.eks.clusters.set("local", { ...activeCluster("local", eks.plane), ...fields });
const deployedWith = (options) => {
  account.state.outputs = { FunctionsRoleArn: ROLE, Options: JSON.stringify({ cluster: "local", ...options }) };
};
const finding = (check, status, message, fix) => ({
  check,
  status,
  message: expect.stringContaining(message),
  fix: expect.stringContaining(fix),
});

const NOT_READY = {
  accessConfig: { authenticationMode: "CONFIG_MAP" },
  logging: {
    clusterLogging: [
      { types: ["api"], enabled: true },
      { types: ["audit"], enabled: false },
    ],
  },
  resourcesVpcConfig: { endpointPublicAccess: false, endpointPrivateAccess: true },
};

const QUOTA = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "nightly", namespace: "default" } };

beforeAll(async () => {
  account = await startAccount();
  // Every EKS token is the functions' user here, so it also gets what an operator needs in order to look.
  const rbac = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings";
  await eks.kubectl(`create clusterrole looker --verb get --resource ${rbac}`);
  for (const role of ["looker", "system:auth-delegator"]) {
    await eks.kubectl(`create clusterrolebinding operator-${role} --clusterrole ${role} --user housekeeper`);
  }
  await eks.kubectl(
    "-n kube-system create configmap amazon-vpc-cni --from-literal enable-network-policy-controller=true",
  );
  await eks.kubectl("-n kube-system create role cni --verb get --resource configmaps");
  await eks.kubectl("-n kube-system create rolebinding cni --role cni --user housekeeper");
});

beforeEach(() => {
  changeCluster({});
  deployedWith({});
  account.state.subscriptions = { "housekeeper-local": filterPattern([]) };
  account.actions.length = 0;
  eks.aws.eks.answers.set(ENTRY_PATH, { body: { accessEntry: ENTRY } });
});

afterAll(() => account?.stop());

describe("doctor", () => {
  it("says to install, and nothing else, without the CRD", async () => {
    await eks.removeCrd("featureservices.housekeeper.dev");
    expect(await doctor()).toMatchObject({
      status: 1,
      findings: [finding("CRDs", "failed", "featureservices", "housekeeper install")],
    });
  });

  it("passes every check on a sound cluster and stack, with every catalog", async () => {
    await eks.install({ catalogs: ["mocking"] });
    const { status, findings, faults } = await doctorOnAws();
    expect({ status, faults }).toEqual({ status: 0, faults: [] });
    expect(findings.map(({ check }) => check).join(", ")).toBe(
      "Stack, Authentication mode, Access entry, Endpoint, Audit logging, Subscription, CRDs, Settings, Features, Permissions, Features' roles, Network policies, Flag policy, Aliases, Waking kinds",
    );
  });

  it("names the rights and the kinds that a new feature lacks, until install and deploy have seen it", async () => {
    await eks.apply(feature("nightly", { resources: [QUOTA] }));
    const { status, faults } = await doctor();
    expect(status).toBe(1);
    expect(faults).toContainEqual(
      finding("Permissions", "failed", "get, list, watch, create, patch, delete resourcequotas", "install"),
    );
    // No audit log wakes anything outside EKS.
    expect(faults.map(({ check }) => check)).not.toContain("Waking kinds");

    await eks.install();
    account.state.subscriptions["housekeeper-local"] = filterPattern(["helmreleases"]);
    const fix = "--cluster local --wake-on helmreleases --wake-on resourcequotas";
    expect(await doctorOnAws()).toMatchObject({
      status: 0,
      faults: [finding("Waking kinds", "warning", "deployed filter", fix)],
    });

    account.state.subscriptions["housekeeper-local"] = filterPattern(["resourcequotas"]);
    expect((await doctorOnAws()).faults).toEqual([]);
  });

  it("names a kind that only a rule reads", async () => {
    const rule = { object: { apiVersion: "v1", kind: "LimitRange", path: "spec.limits" } };
    await eks.install({ features: [feature("on-limits", { neededWhen: [rule], resources: [] })] });
    expect((await doctorOnAws()).faults).toEqual([
      finding("Waking kinds", "warning", "misses limitranges", "--wake-on limitranges"),
    ]);
  });

  it("names invalid settings and an invalid feature", async () => {
    await eks.setSettings({ gracePeriod: "soon" });
    await eks.apply(feature("nightly", { neededWen: [] }));
    expect((await doctor()).faults).toEqual(
      expect.arrayContaining([
        finding("Settings", "failed", "gracePeriod", "kubectl edit configmap housekeeper"),
        finding("Features", "failed", "neededWen", "kubectl edit featureservice nightly"),
      ]),
    );
  });

  it("names a feature's missing binding, and a policy that the settings have left behind", async () => {
    await eks.kubectl("delete clusterrolebinding kusk-gateway-api");
    await eks.setSettings({ flagNamespace: eks.ns });
    expect((await doctor()).faults).toEqual(
      expect.arrayContaining([
        finding("Features' roles", "failed", "missing: ClusterRoleBinding kusk-gateway-api", "install"),
        finding("Flag policy", "failed", eks.ns, "install"),
      ]),
    );
  });

  it("finds each fault of the cluster's configuration, the entry and the subscription", async () => {
    changeCluster(NOT_READY);
    eks.aws.eks.answers.set(ENTRY_PATH, { body: { accessEntry: { ...ENTRY, kubernetesGroups: [] } } });
    account.state.subscriptions = {};
    expect((await doctorOnAws()).faults).toEqual([
      finding("Authentication mode", "failed", "CONFIG_MAP", "authenticationMode=API_AND_CONFIG_MAP"),
      finding("Access entry", "failed", "lacks the group housekeeper", "aws eks update-access-entry"),
      finding("Endpoint", "failed", "private", "--subnet"),
      finding("Audit logging", "failed", "off", "--schedule-only"),
      finding("Subscription", "failed", "has none for this stack", "deploy"),
    ]);
  });

  it("accepts a private endpoint and no audit log when the stack was deployed for them", async () => {
    changeCluster({ ...NOT_READY, accessConfig: { authenticationMode: "API" } });
    deployedWith({ scheduleOnly: true, subnet: ["subnet-1"], securityGroup: ["sg-1"] });
    account.state.subscriptions = undefined;
    expect((await doctorOnAws()).faults).toEqual([]);
  });

  it("goes on past a check that AWS refuses and an API server that does not answer", async () => {
    eks.aws.eks.answers.set(ENTRY_PATH, eksError(403, "AccessDeniedException", "No."));
    // The account's stand-in speaks no TLS.
    changeCluster({ endpoint: account.url.replace("http:", "https:") });
    const { status, stdout } = await onAws("doctor", "--eks", "local");
    expect(status).toBe(1);
    expect(stdout).toMatch(/Access entry .*lack the permission eks:DescribeAccessEntry[^]*API server .*cannot reach/);
  });

  it("says to deploy when there is no stack", async () => {
    account.state.outputs = undefined;
    expect((await doctorOnAws()).faults).toEqual([
      finding("Stack", "failed", "not deployed", "deploy --cluster local"),
    ]);
  });
});

describe("deploy", () => {
  const onlyLooked = () => account.actions.every((action) => /^(Describe|GetCallerIdentity)/.test(action));

  it("lists all that the cluster lacks, and changes nothing", async () => {
    changeCluster(NOT_READY);
    const topic = "arn:aws:sns:eu-west-1:111122223333:alerts";
    const { status, stderr } = await onAws("deploy", "--cluster", "local", "--topic", topic);
    expect(status).toBe(1);
    for (const words of [
      "API_AND_CONFIG_MAP",
      "--subnet",
      "--schedule-only",
      "not in us-east-1",
      "nothing was deployed",
    ]) {
      expect(stderr).toContain(words);
    }
    expect(onlyLooked()).toBe(true);
  });

  it("waits for the log group, and refuses an endpoint that is open only to some addresses", async () => {
    changeCluster({ resourcesVpcConfig: { endpointPublicAccess: true, publicAccessCidrs: ["192.0.2.0/24"] } });
    account.state.subscriptions = undefined;
    const { stderr } = await onAws("deploy", "--cluster", "local");
    expect(stderr).toContain("/aws/eks/local/cluster does not exist");
    expect(stderr).toContain("public only to 192.0.2.0/24");
  });

  it.each([
    [["--cluster", "absent"], 1, "there is no EKS cluster named absent in us-east-1"],
    [["--cluster", "local", "--remove"], 1, "there is no stack named housekeeper-local in us-east-1"],
    [["--cluster", "local", "--schedule-minutes", "often"], 2, "--schedule-minutes: must be a whole number"],
    [["--cluster", "local", "--package", "--remove"], 2, "cannot be used with"],
    [[], 2, "--cluster"],
  ])("answers %j plainly", async (flags, status, message) => {
    account.state.outputs = undefined;
    const result = await onAws("deploy", ...flags);
    expect(result).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(onlyLooked()).toBe(true);
  });
});
