/** The made-up AWS account of the tests and the demo. Its keys open nothing but the stand-ins. */

export const ACCOUNT = "111122223333";
export const REGION = "us-east-1";
export const CLUSTER_NAME = "local";

export const CREDENTIALS = {
  accessKeyId: "HOUSEKEEPERLOCALKEY",
  secretAccessKey: "housekeeper-local-secret",
  // Lambda's session tokens hold the characters that a URL must escape.
  sessionToken: "housekeeper/local+session==",
};
