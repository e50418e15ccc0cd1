/** CloudFormation's vocabulary, and the logical IDs that Serverless gives to what it generates. */

export interface TemplateResource {
  Type: string;
  DependsOn?: string;
  Condition?: string;
  Properties: Record<string, unknown>;
}

export type Resources = Record<string, TemplateResource>;

/** The stack's own, as text for `Fn::Sub`. */
export const REGION = "${AWS::Region}";

export function arnOf(logicalId: string): object {
  return { "Fn::GetAtt": [logicalId, "Arn"] };
}

/** An ARN in the stack's own partition, region and account, as text for `Fn::Sub`. */
export function localArnText(service: string, resource: string): string {
  return `arn:\${AWS::Partition}:${service}:\${AWS::Region}:\${AWS::AccountId}:${resource}`;
}

export function localArn(service: string, resource: string): object {
  return { "Fn::Sub": localArnText(service, resource) };
}

export function generatedId(functionName: string, part: "LambdaFunction" | "LogGroup"): string {
  return functionName.charAt(0).toUpperCase() + functionName.slice(1) + part;
}

/** A text in which CloudFormation fills in each `${...}`, if it has any. */
export function substituted(text: string): object | string {
  return text.includes("${") ? { "Fn::Sub": text } : text;
}
