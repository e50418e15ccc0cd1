import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { ClusterAddress, Location } from "../../shared/aws/fleet/names.ts";
import { asPermitted } from "../../shared/aws/sdk.ts";
import { InputError } from "../../shared/util/errors.ts";
import type { AwsAccess } from "./aws.ts";

export async function locationOf({ config, region }: AwsAccess): Promise<Location> {
  const { Account = "", Arn = "" } = await asPermitted(
    "sts:GetCallerIdentity",
    new STSClient(config).send(new GetCallerIdentityCommand()),
  );
  return { partition: Arn.split(":")[1] ?? "aws", account: Account, region };
}

/** Another account may have a cluster of the same name, which these credentials would reach in its place. */
export function checkAccount({ account, name }: ClusterAddress, here: Location, verb = "reach"): void {
  if (here.account !== account)
    throw new InputError(
      `the cluster ${name} is in the account ${account}, and your credentials are for the account ${here.account}; ${verb} it with those of its own`,
    );
}
