import { awsProxy, type AwsAccess } from "../../access/aws.ts";

/** Serverless prefers these to every other source of credentials, because serverless.yml names the stage `live`. */
const STAGE_PREFIX = "AWS_LIVE_";
const PROXY_VARIABLE = /^(https?_)?proxy$/i;

/** The environment in which Serverless acts with exactly the credentials, and by the route, that we have checked with. */
export async function serverlessEnvironment({ config, profile, region, eks }: AwsAccess): Promise<NodeJS.ProcessEnv> {
  const { accessKeyId, secretAccessKey, sessionToken } = await config.credentials();
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith(STAGE_PREFIX) && !PROXY_VARIABLE.test(name),
  );
  // Serverless does not read NO_PROXY, so it is given a proxy only if CloudFormation is reached through one.
  const standard = eks.config.endpointProvider({ Region: region }).url.href.replace("//eks.", "//cloudformation.");
  const endpoint = new URL(process.env.AWS_ENDPOINT_URL_CLOUDFORMATION || process.env.AWS_ENDPOINT_URL || standard);
  return {
    ...Object.fromEntries(inherited),
    HTTPS_PROXY: awsProxy(endpoint),
    // The profile may also set endpoints.
    AWS_PROFILE: profile,
    [`${STAGE_PREFIX}ACCESS_KEY_ID`]: accessKeyId,
    [`${STAGE_PREFIX}SECRET_ACCESS_KEY`]: secretAccessKey,
    [`${STAGE_PREFIX}SESSION_TOKEN`]: sessionToken,
  };
}
