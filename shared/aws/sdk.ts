import { InputError, messageOf } from "../util/errors.ts";

/** The SDK waits for ever by default, which is what a subnet with no route to AWS would make it do. */
export const SDK_SETTINGS = {
  maxAttempts: 3,
  requestHandler: { connectionTimeout: 3000, requestTimeout: 5000, throwOnRequestTimeout: true },
};

/** A failed call to AWS, worded for the person who has to mend it. */
export class AwsError extends InputError {}

export function errorName(error: unknown): string {
  return error instanceof Error ? error.name : "";
}

/** `permission` is the IAM action of the call that failed, such as `eks:DescribeCluster`. */
export function explainAwsError(error: unknown, permission: string): AwsError {
  return error instanceof AwsError ? error : new AwsError(explanation(error, permission), { cause: error });
}

/** The answer to a request, or its failure as `explainAwsError` words it. */
export function asPermitted<T>(permission: string, request: Promise<T>): Promise<T> {
  return request.catch((error: unknown) => {
    throw explainAwsError(error, permission);
  });
}

function explanation(error: unknown, permission: string): string {
  const name = errorName(error);
  const message = messageOf(error);

  if (message === "Region is missing") return "no AWS region is set: set AWS_REGION, or a region in your AWS profile";
  if (name === "CredentialsProviderError" || name === "TokenProviderError") {
    return `no usable AWS credentials (${message}): set AWS_PROFILE, run \`aws sso login\`, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`;
  }
  if (/^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidSignature)/.test(name)) {
    return `AWS refused the credentials (${message}): sign in again`;
  }
  if (name.startsWith("AccessDenied") || name === "AuthorizationErrorException") {
    return `the AWS credentials lack the permission ${permission}: ${message}`;
  }
  return `${permission} failed: ${message}`;
}
