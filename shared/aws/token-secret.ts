import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { asPermitted, AwsError, SDK_SETTINGS } from "./sdk.ts";

/** The current value of a Secrets Manager secret, from the region that its ARN names. */
export async function readTokenSecret(arn: string): Promise<string> {
  const client = new SecretsManagerClient({ ...SDK_SETTINGS, region: arn.split(":")[3] });
  const request = client.send(new GetSecretValueCommand({ SecretId: arn })).finally(() => client.destroy());
  const token = (await asPermitted("secretsmanager:GetSecretValue", request)).SecretString?.trim();
  if (!token) throw new AwsError("its token's secret holds no text; store the token as the secret's string");
  return token;
}
