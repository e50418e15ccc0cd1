import { statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { installPackage, type Installed } from "../../../dev/harness/aws/installed.ts";
import { LONGEST_NAME, TOKEN_SECRET, TOPIC, VARIANTS } from "../../support/aws/variants.ts";
import { FUNCTION_NAMES, stackName } from "../../../infra/stack/names.ts";
import { flagOf, OPTION_SCHEMAS, parseStackOptions } from "../../../infra/stack/options.ts";
import { describeStack } from "../../../infra/stack/description.ts";
import { readParameters } from "../../../infra/stack/parameters.ts";
import { filterPattern } from "../../../infra/stack/filter-pattern.ts";

const arn = (service, rest) => ({
  "Fn::Sub": `arn:\${AWS::Partition}:${service}:\${AWS::Region}:\${AWS::AccountId}:${rest}`,
});
const arnOf = (id) => ({ "Fn::GetAtt": [id, "Arn"] });
const ofType = ({ template }, type) =>
  Object.values<any>(template.Resources)
    .filter(({ Type }) => Type === `AWS::${type}`)
    .map(({ Properties }) => Properties);
const statementsOf = (stack) =>
  ofType(stack, "IAM::Role").flatMap(({ Policies }) =>
    Policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
  );

let installed: Installed;
let plain, inVpc, scheduleOnly;

beforeAll(async () => {
  installed = await installPackage();
  plain = await installed.packageStack(...VARIANTS.public);
  inVpc = await installed.packageStack(...VARIANTS.vpc);
  scheduleOnly = await installed.packageStack(...VARIANTS.scheduleOnly);
});
afterAll(() => installed?.remove());

describe("the role", () => {
  it("describes one cluster, writes its own logs and its failure queue, and does nothing else", () => {
    expect(statementsOf(plain)).toEqual([
      { Effect: "Allow", Action: ["eks:DescribeCluster"], Resource: arn("eks", "cluster/prod") },
      {
        Effect: "Allow",
        Action: ["logs:CreateLogStream", "logs:PutLogEvents"],
        Resource: ["AuditLogGroup", "TickLogGroup", "CleanupLogGroup"].map(arnOf),
      },
      { Effect: "Allow", Action: ["sqs:SendMessage"], Resource: arnOf("FailureQueue") },
    ]);
    for (const stack of [plain, inVpc]) expect(JSON.stringify(stack.template)).not.toContain("ManagedPolicyArns");
  });

  it("gains the one topic, and network interfaces that the functions' own code cannot touch", () => {
    const [publish, allowed, denied, ...rest] = statementsOf(inVpc).slice(5);
    expect(publish).toEqual({ Effect: "Allow", Action: ["sns:Publish"], Resource: TOPIC });
    for (const action of allowed.Action) expect(action).toMatch(/^ec2:\w+(NetworkInterfaces?|Subnets|IpAddresses)$/);
    const functions = ofType(inVpc, "Lambda::Function").map(({ FunctionName }) =>
      arn("lambda", `function:${FunctionName}`),
    );
    expect(denied).toEqual({
      ...allowed,
      Effect: "Deny",
      Condition: { ArnEquals: { "lambda:SourceFunctionArn": functions } },
    });
    expect(rest).toEqual([
      {
        Effect: "Allow",
        Action: ["lambda:InvokeFunction"],
        Resource: arn("lambda", `function:${stackName(LONGEST_NAME)}-tick`),
      },
    ]);
  });

  it("may query the one workspace of Amazon Managed Prometheus that it was given", () => {
    const workspace = "arn:${AWS::Partition}:aps:us-gov-west-1:${AWS::AccountId}:workspace/ws-0a1b2c3d";
    expect(statementsOf(scheduleOnly).filter(({ Action }) => String(Action).includes("aps:"))).toEqual([
      { Effect: "Allow", Action: ["aps:QueryMetrics"], Resource: { "Fn::Sub": workspace } },
    ]);
  });

  it("may read the one secret that holds the token, and decrypt nothing else", () => {
    const secret = [TOKEN_SECRET, `${TOKEN_SECRET}-??????`];
    expect(statementsOf(inVpc).slice(3, 5)).toEqual([
      { Effect: "Allow", Action: ["secretsmanager:GetSecretValue"], Resource: secret },
      {
        Effect: "Allow",
        Action: ["kms:Decrypt"],
        Resource: "arn:aws-cn:kms:cn-north-1:111122223333:key/*",
        Condition: {
          StringLike: { "kms:ViaService": "secretsmanager.cn-north-1.*", "kms:EncryptionContext:SecretARN": secret },
        },
      },
    ]);
  });

  it("enters the cluster as a fixed user and group, with no access policy", () => {
    expect(ofType(plain, "EKS::AccessEntry")).toEqual([
      {
        ClusterName: "prod",
        PrincipalArn: arnOf("FunctionsRole"),
        Type: "STANDARD",
        Username: "housekeeper",
        KubernetesGroups: ["housekeeper"],
      },
    ]);
  });
});

describe("the functions", () => {
  it("run on Node 24 and arm64, reserve nothing, and send their failures to the queue", () => {
    const functions = ofType(plain, "Lambda::Function");
    expect(functions.map(({ FunctionName }) => FunctionName)).toEqual(
      FUNCTION_NAMES.map((name) => `housekeeper-prod-${name}`),
    );
    for (const properties of functions) {
      expect(properties).toMatchObject({
        Runtime: "nodejs24.x",
        Architectures: ["arm64"],
        Role: { "Fn::Sub": "${FunctionsRole.Arn}" },
      });
      expect(properties).not.toHaveProperty("ReservedConcurrentExecutions");
      expect(properties).not.toHaveProperty("VpcConfig");
    }
    const destinations = ofType(plain, "Lambda::EventInvokeConfig").map(({ DestinationConfig }) => DestinationConfig);
    expect(destinations).toEqual(functions.map(() => ({ OnFailure: { Destination: arnOf("FailureQueue") } })));
  });

  it.each(FUNCTION_NAMES)("keep %s.zip under 1 MB", (name) => {
    expect(statSync(join(plain.folder, `${name}.zip`)).size).toBeLessThan(1_000_000);
  });

  it("take the network, the extra kinds, the topic and the retention from the flags", () => {
    for (const { VpcConfig, Environment, FunctionName } of ofType(inVpc, "Lambda::Function")) {
      expect(VpcConfig).toEqual({
        SubnetIds: ["subnet-0a1b2c3d", "subnet-1a2b3c4d"],
        SecurityGroupIds: ["sg-0a1b2c3d"],
      });
      expect({ ...Environment.Variables, TICK_FUNCTION: undefined }).toEqual({
        CLUSTER_NAME: LONGEST_NAME,
        WAKE_ON: "helmreleases",
        TOPIC_ARN: TOPIC,
        PROMETHEUS: "http://mimir.example/prometheus",
        PROMETHEUS_LABELS: '["cluster=prod"]',
        HOUSEKEEPER_PROMETHEUS_TENANT: "platform",
        PROMETHEUS_TOKEN_SECRET: TOKEN_SECRET,
        HOUSEKEEPER_PROMETHEUS_ALLOW_HTTP: "true",
      });
      expect(FunctionName).toMatch(/^[\w-]{1,64}$/);
    }
    expect(ofType(inVpc, "Logs::LogGroup").map(({ RetentionInDays }) => RetentionInDays)).toEqual([7, 7, 7, 7]);
  });
});

describe("tags and a permissions boundary", () => {
  it("reach the functions and the role, and are stored only when they are given", () => {
    expect(ofType(inVpc, "Lambda::Function")[0].Tags).toEqual([{ Key: "team", Value: "platform" }]);
    expect(ofType(inVpc, "IAM::Role")[0].PermissionsBoundary).toBe("arn:aws-cn:iam::111122223333:policy/boundary");
    expect(plain.template.Outputs.Options.Value).not.toMatch(/watch|tag|permissionsBoundary/);
  });
});

describe("parameters for Serverless", () => {
  it("exist for every flag, and give the same options", () => {
    const options = JSON.parse(inVpc.template.Outputs.Options.Value);
    const pairs = Object.entries(options).flatMap(([key, value]) =>
      [value].flat().map((item) => `${flagOf(key).slice(2)}=${item}`),
    );
    expect(Object.keys(options).toSorted()).toEqual(Object.keys(OPTION_SCHEMAS).toSorted());
    expect(parseStackOptions(readParameters(pairs).flags)).toEqual(options);
  });

  it.each([
    [[], "name the EKS cluster with --param cluster=NAME"],
    [["cluster=prod", "schedule-minute=2"], 'there is no parameter schedule-minute (did you mean "schedule-minutes"?)'],
    [["cluster=prod", "schedule-minutes=0"], "--param schedule-minutes: must be a whole number"],
  ])("get a plain message when they are wrong: %j", async (pairs, message) => {
    const { status, stdout, stderr } = await installed.osls(["package", ...pairs.flatMap((pair) => ["--param", pair])]);
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(stdout + stderr).not.toMatch(/^\s+at /m);
  });
});

it("warns of a flag that takes one value and is given two", async () => {
  const { stderr } = await installed.housekeeper("deploy --cluster prod --cluster st/age".split(" "));
  expect(stderr).toContain("warning: --cluster takes one value, so st/age is used and prod is not");
});

describe("the triggers", () => {
  it("subscribe to the cluster's own log with the pattern unchanged", () => {
    expect(ofType(inVpc, "Logs::SubscriptionFilter")).toMatchObject([
      { LogGroupName: `/aws/eks/${LONGEST_NAME}/cluster`, FilterPattern: filterPattern(["helmreleases"]) },
    ]);
    expect(plain.template.Resources.AuditPermission.Properties.SourceArn).toEqual(
      arn("logs", "log-group:/aws/eks/prod/cluster:*"),
    );
  });

  it("leave the audit log alone in a schedule-only stack", () => {
    expect(JSON.stringify(scheduleOnly.template)).not.toContain("/aws/eks/");
  });

  it("tick at the chosen rate", () => {
    const rates = [plain, inVpc, scheduleOnly].map((stack) => ofType(stack, "Events::Rule")[0].ScheduleExpression);
    expect(rates).toEqual(["rate(5 minutes)", "rate(60 minutes)", "rate(1 minute)"]);
  });
});

describe("the function that watches", () => {
  it("is small, and runs for longer than its interval", () => {
    const { WatchLambdaFunction, WatchEventsRuleSchedule1 } = inVpc.template.Resources;
    expect(WatchLambdaFunction.Properties).toMatchObject({
      MemorySize: 128,
      Timeout: 900,
      Environment: { Variables: { TICK_FUNCTION: `${stackName(LONGEST_NAME)}-tick` } },
    });
    expect(WatchEventsRuleSchedule1.Properties.ScheduleExpression).toBe("rate(14 minutes)");
  });

  it("is left out once it is taken away", () => {
    expect(describeStack(parseStackOptions({ cluster: "prod", watch: false })).optionalFunctions).toBe("none");
  });
});

describe("the alarms", () => {
  it("watch five things, and tell the topic if there is one", () => {
    expect(
      ofType(inVpc, "CloudWatch::Alarm").map(({ MetricName, AlarmActions }) => [MetricName, AlarmActions]),
    ).toEqual(
      [
        "SuccessfulPasses",
        "FailedPasses",
        "RemovalsHeld",
        "FeaturesNotReady",
        "ApproximateNumberOfMessagesVisible",
      ].map((name) => [name, [TOPIC]]),
    );
    for (const alarm of ofType(plain, "CloudWatch::Alarm")) expect(alarm).not.toHaveProperty("AlarmActions");
  });

  it("take silence for failure, over periods that each hold a tick", () => {
    expect(inVpc.template.Resources.NoSuccessfulPassAlarm.Properties).toMatchObject({
      TreatMissingData: "breaching",
      Period: 3600,
    });
  });

  it("stand on the dashboard", () => {
    const { widgets } = JSON.parse(ofType(plain, "CloudWatch::Dashboard")[0].DashboardBody["Fn::Sub"]);
    expect(widgets[0].properties.alarms).toHaveLength(5);
  });
});

describe("names", () => {
  it("hold no partition", () => expect(JSON.stringify(plain.template)).not.toContain("arn:aws"));

  it("are never shared by two stacks in an account", () => {
    const namesIn = ({ template }) =>
      JSON.stringify(template).match(/(?<="(Function|Alarm|LogGroup|Queue|Role)Name":")[^"]+/g);
    expect(namesIn(scheduleOnly)).toHaveLength(11);
    expect(namesIn(plain).filter((name) => namesIn(scheduleOnly).includes(name))).toEqual([]);
  });

  it("are valid and distinct for clusters that differ only in what a stack's name cannot hold", () => {
    const names = ["a_b", "a-b", "A-b", "9", `${"x".repeat(99)}1`, `${"x".repeat(99)}2`].map(stackName);
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(`${name}-cleanup`).toMatch(/^[A-Za-z][A-Za-z0-9-]{0,63}$/);
  });
});

it.each([
  [{ cluster: "prod/eu" }, `--cluster: "prod/eu" is not an EKS cluster's name`],
  [{ scheduleMinutes: 0.5 }, "--schedule-minutes: must be a whole number from 1 to 60"],
  [{ wakeOn: ["HelmRelease"] }, '--wake-on: "HelmRelease" is not a plural resource name'],
  [{ wakeOn: Array.from({ length: 30 }, (_, index) => `helmreleases${index}`) }, "--wake-on: too many"],
  [{ subnet: ["subnet-1"] }, "--subnet and --security-group go together"],
  [{ topic: "alerts" }, `--topic: "alerts" is not a standard SNS topic's ARN`],
  [{ tag: ["team"] }, '--tag: "team" is not KEY=VALUE'],
  [{ logRetentionDays: 10 }, "--log-retention-days: must be one of 1, 3, 5, 7, 14"],
])("refuses a wrong option by its flag: %#", (options, message) => {
  expect(() => parseStackOptions({ cluster: "prod", ...options })).toThrow(message);
});
