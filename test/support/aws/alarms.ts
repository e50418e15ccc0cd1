import { REGION } from "../../../dev/local-aws/account.ts";

/** The descriptions of a template's alarms, as CloudFormation would fill them in. */
export function alarmsIn({ Resources }, account) {
  const values = { Partition: "aws", Region: REGION, AccountId: account };
  return Object.values(Resources)
    .flatMap(({ Properties }) => Properties.AlarmDescription ?? [])
    .map((text) => text["Fn::Sub"]?.replaceAll(/\$\{AWS::(\w+)\}/g, (_, name) => values[name]) ?? text)
    .join("\n");
}
