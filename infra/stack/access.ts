import type { StackOptions } from "./options.ts";
import { arnOf, generatedId, localArn, type Resources } from "./template.ts";
import { FUNCTIONS_GROUP, FUNCTIONS_USER } from "../../shared/api/names.ts";
import { FUNCTION_NAMES, stackName } from "./names.ts";

/** What Lambda itself does to attach a function to a VPC. It asks for these on every resource. */
const NETWORK_ACTIONS = [
  "ec2:CreateNetworkInterface",
  "ec2:DeleteNetworkInterface",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeSubnets",
  "ec2:AssignPrivateIpAddresses",
  "ec2:UnassignPrivateIpAddresses",
];

/** Who the functions are, in AWS and in the cluster. The entry has no access policy: `install` grants the rights. */
export function access(options: StackOptions): Resources {
  return {
    FunctionsRole: {
      Type: "AWS::IAM::Role",
      Properties: {
        Description: `Housekeeper's functions for the EKS cluster ${options.cluster}`,
        ...(options.permissionsBoundary && { PermissionsBoundary: options.permissionsBoundary }),
        AssumeRolePolicyDocument: policy([
          { Effect: "Allow", Principal: { Service: "lambda.amazonaws.com" }, Action: "sts:AssumeRole" },
        ]),
        Policies: [{ PolicyName: "housekeeper", PolicyDocument: policy(statements(options)) }],
      },
    },
    AccessEntry: {
      Type: "AWS::EKS::AccessEntry",
      Properties: {
        ClusterName: options.cluster,
        PrincipalArn: arnOf("FunctionsRole"),
        Type: "STANDARD",
        // Fixed, so that the filter can tell our own writes.
        Username: FUNCTIONS_USER,
        KubernetesGroups: [FUNCTIONS_GROUP],
      },
    },
  };
}

function statements({ cluster, topic, subnet }: StackOptions): object[] {
  const logGroups = FUNCTION_NAMES.map((name) => arnOf(generatedId(name, "LogGroup")));
  return [
    allow(["eks:DescribeCluster"], localArn("eks", `cluster/${cluster}`)),
    allow(["logs:CreateLogStream", "logs:PutLogEvents"], logGroups),
    allow(["sqs:SendMessage"], arnOf("FailureQueue")),
    ...(topic ? [allow(["sns:Publish"], topic)] : []),
    ...(subnet.length > 0 ? networkStatements(cluster) : []),
  ];
}

/** The condition holds for calls made by the functions' code, and not for Lambda's own. */
function networkStatements(cluster: string): object[] {
  const functions = FUNCTION_NAMES.map((name) => localArn("lambda", `function:${stackName(cluster)}-${name}`));
  const granted = allow(NETWORK_ACTIONS, "*");
  return [granted, { ...granted, Effect: "Deny", Condition: { ArnEquals: { "lambda:SourceFunctionArn": functions } } }];
}

function allow(actions: string[], resource: unknown): object {
  return { Effect: "Allow", Action: actions, Resource: resource };
}

function policy(statement: object[]): object {
  return { Version: "2012-10-17", Statement: statement };
}
