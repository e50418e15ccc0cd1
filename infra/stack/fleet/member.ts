import { auditLogGroup, FLEET_FUNCTIONS, forwarderName } from "../names.ts";
import { FLEET_NAME, fleetStackName, memberRoleName } from "../../../shared/aws/fleet/names.ts";
import { FORWARDER_CODE } from "./forwarder.ts";
import { type Resources, type TemplateResource, arnOf, localArn, substituted } from "../template.ts";
import { allow, lambdaRole, role, writeLogs } from "../iam.ts";

/** What stands beside a fleet's clusters: one role in each account, and one forwarder in each account and region. */

/** The texts may hold `${...}`, which CloudFormation fills in. */
interface Hub {
  fleet: string;
  account: string;
  region: string;
  permissionsBoundary: unknown;
  logRetentionDays: number;
}

export function memberRole({ fleet, account, permissionsBoundary }: Hub): TemplateResource {
  const iam = (resource: string): unknown => substituted(`arn:\${AWS::Partition}:iam::${account}:${resource}`);
  const trust = {
    Effect: "Allow",
    // A role that is named as the principal loses the trust when it is made anew.
    Principal: { AWS: iam("root") },
    Action: "sts:AssumeRole",
    Condition: {
      ArnEquals: { "aws:PrincipalArn": FLEET_FUNCTIONS.map((name) => iam(`role/${fleetStackName(fleet)}-${name}`)) },
    },
  };
  const statements = [
    allow(["eks:ListClusters"], "*"),
    allow(["eks:DescribeCluster"], substituted("arn:${AWS::Partition}:eks:*:${AWS::AccountId}:cluster/*")),
  ];
  return role("How Housekeeper's fleet finds and enters this account's clusters", trust, statements, {
    RoleName: substituted(memberRoleName(fleet)),
    PermissionsBoundary: permissionsBoundary,
  });
}

export function forwarder({ fleet, account, region, permissionsBoundary, logRetentionDays }: Hub): Resources {
  const [name, queue] = [forwarderName(fleet), fleetStackName(fleet)];
  const statements = [
    writeLogs(["ForwarderLogGroup"]),
    allow(["sqs:SendMessage"], substituted(`arn:\${AWS::Partition}:sqs:${region}:${account}:${queue}`)),
  ];
  return {
    ForwarderLogGroup: {
      Type: "AWS::Logs::LogGroup",
      Properties: { LogGroupName: substituted(`/aws/lambda/${name}`), RetentionInDays: logRetentionDays },
    },
    ForwarderRole: lambdaRole("Tells Housekeeper's fleet that a cluster has changed", statements, {
      RoleName: substituted(`${name}-\${AWS::Region}`),
      PermissionsBoundary: permissionsBoundary,
    }),
    Forwarder: {
      Type: "AWS::Lambda::Function",
      Properties: {
        FunctionName: substituted(name),
        Role: arnOf("ForwarderRole"),
        Runtime: "nodejs24.x",
        Architectures: ["arm64"],
        Handler: "index.handler",
        Timeout: 30,
        MemorySize: 256,
        Code: { ZipFile: FORWARDER_CODE },
        Environment: {
          Variables: {
            PARTITION: { Ref: "AWS::Partition" },
            HUB_REGION: substituted(region),
            QUEUE_URL: substituted(`https://sqs.${region}.\${AWS::URLSuffix}/${account}/${queue}`),
          },
        },
      },
    },
    ForwarderPermission: {
      Type: "AWS::Lambda::Permission",
      Properties: {
        FunctionName: arnOf("Forwarder"),
        Action: "lambda:InvokeFunction",
        Principal: "logs.amazonaws.com",
        SourceAccount: { Ref: "AWS::AccountId" },
        SourceArn: localArn("logs", `log-group:${auditLogGroup("*")}:*`),
      },
    },
  };
}

const textParameter = (Description: string, AllowedPattern: string): object => ({
  Type: "String",
  Description,
  AllowedPattern,
});
const is = (name: string, value: unknown): object => ({ "Fn::Equals": [{ Ref: name }, value] });
const not = (condition: object): object => ({ "Fn::Not": [condition] });

/** One template for every account and region. It leaves out what the hub's own stack has, so a StackSet may cover the hub too. */
export function memberTemplate(): object {
  const hub: Hub = {
    fleet: "${Fleet}",
    account: "${HubAccount}",
    region: "${HubRegion}",
    permissionsBoundary: {
      "Fn::If": [
        "HasBoundary",
        substituted("arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundary}"),
        { Ref: "AWS::NoValue" },
      ],
    },
    logRetentionDays: 30,
  };
  const isOtherAccount = not(is("AWS::AccountId", { Ref: "HubAccount" }));
  const forwarding = Object.entries(forwarder(hub)).map(([id, resource]) => [
    id,
    { ...resource, Condition: "HasForwarder" },
  ]);
  return {
    AWSTemplateFormatVersion: "2010-09-09",
    Description: "Lets a Housekeeper fleet serve the EKS clusters of this account and region",
    Parameters: {
      Fleet: textParameter("The fleet's name", FLEET_NAME.source),
      HubAccount: textParameter("The account of the fleet's stack", "^\\d{12}$"),
      HubRegion: textParameter("The region of the fleet's stack", "^[a-z0-9-]+$"),
      RoleRegion: textParameter(
        "A role is global, so it is made only in this one of the regions that you deploy to",
        "^[a-z0-9-]+$",
      ),
      PermissionsBoundary: {
        ...textParameter("The name of a policy in each account that bounds the roles", "^[\\w+=,.@/-]*$"),
        Default: "",
      },
    },
    Conditions: {
      HasBoundary: not(is("PermissionsBoundary", "")),
      HasRole: { "Fn::And": [isOtherAccount, is("AWS::Region", { Ref: "RoleRegion" })] },
      HasForwarder: { "Fn::Or": [isOtherAccount, not(is("AWS::Region", { Ref: "HubRegion" }))] },
    },
    Resources: { MemberRole: { ...memberRole(hub), Condition: "HasRole" }, ...Object.fromEntries(forwarding) },
  };
}
