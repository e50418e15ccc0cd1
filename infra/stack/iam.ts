import { type TemplateResource, arnOf } from "./template.ts";

/** The parts from which every role here is made. */

/** What Lambda itself does to attach a function to a VPC. It asks for these on every resource. */
const NETWORK_ACTIONS = [
  "ec2:CreateNetworkInterface",
  "ec2:DeleteNetworkInterface",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeSubnets",
  "ec2:AssignPrivateIpAddresses",
  "ec2:UnassignPrivateIpAddresses",
];

/** The condition holds for calls made by the functions' code, and not for Lambda's own. */
export function networkStatements(functions: object[]): object[] {
  const granted = allow(NETWORK_ACTIONS, "*");
  return [granted, { ...granted, Effect: "Deny", Condition: { ArnEquals: { "lambda:SourceFunctionArn": functions } } }];
}

export function allow(actions: string[], resource: unknown): object {
  return { Effect: "Allow", Action: actions, Resource: resource };
}

export function policy(statement: object[]): object {
  return { Version: "2012-10-17", Statement: statement };
}

export function lambdaRole(description: string, statements: object[], properties: object): TemplateResource {
  const trust = { Effect: "Allow", Principal: { Service: "lambda.amazonaws.com" }, Action: "sts:AssumeRole" };
  return role(description, trust, statements, properties);
}

export function role(description: string, trust: object, statements: object[], properties: object): TemplateResource {
  return {
    Type: "AWS::IAM::Role",
    Properties: {
      Description: description,
      ...properties,
      AssumeRolePolicyDocument: policy([trust]),
      Policies: [{ PolicyName: "housekeeper", PolicyDocument: policy(statements) }],
    },
  };
}

export function writeLogs(logGroupIds: readonly string[]): object {
  return allow(["logs:CreateLogStream", "logs:PutLogEvents"], logGroupIds.map(arnOf));
}
