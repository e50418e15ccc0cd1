/** How the tools that put secret values into a pod show themselves. To teach Housekeeper another, add an entry. */

/** Stands in for one value. Each is tried at the start of a value. */
export const VAULT_REFERENCES = [
  // Bank-Vaults and its secrets webhook, also inline as `${vault:…}`.
  /(>>|\$\{)?(vault|bao):[\w/${}-]{1,200}[/#]/,
  // Kong's vaults, and APISIX's secrets.
  /\{vault:\/\/|\$(secret|env):\/\//,
  // 1Password, Berglas, Google's Secret Manager, Keeper and vals.
  /(\$\{)?(op|berglas|sm|keeper|ref\+\w{1,30}):\/\//,
  // secrets-init, and other readers of AWS's and Google's stores.
  /arn:aws[\w-]{0,10}:(secretsmanager|ssm):|(\$\{)?(gcp:secretmanager|(aws-?)?secretsmanager|ssm):[\w/]/,
  // akv2k8s, and Azure's own references.
  /[\w.-]{1,130}@azurekeyvault|@Microsoft\.KeyVault\(/,
  // Akeyless and Piggy.
  /(akeyless|piggy):[\w/]/,
];

/** Begins a value that the program decrypts: SOPS, Jasypt and Spring Cloud. */
export const CIPHERS = [/ENC[[(]|\{cipher\}/];

/** Where injectors and Docker's convention put files. */
export const SECRET_FILES = [/(file:|\$\{file:|\$__file\{)?\/((var\/)?run\/secrets|vault\/secrets|mnt\/secrets)/];

/** A pod with an annotation that begins so is given settings that no object shows. What follows may name them. */
export const INJECTING_ANNOTATIONS = {
  "vault.hashicorp.com/agent-inject-secret-": "Vault",
  "vault.hashicorp.com/agent-configmap": "Vault",
  "openbao.org/agent-inject-secret-": "OpenBao",
  "vault.security.banzaicloud.io/vault-env-from-path": "Vault",
  "secrets-webhook.security.bank-vaults.io/vault-from-path": "Vault",
  "org.infisical.com/inject": "Infisical",
  "conjur.org/secrets-destination": "Conjur",
};

/** So is a program with one of these variables, since it fetches its settings itself. */
export const INJECTING_VARIABLES = {
  VAULT_ADDR: "Vault",
  VAULT_ENV_FROM_PATH: "Vault",
  BAO_ADDR: "OpenBao",
  DOPPLER_TOKEN: "Doppler",
  INFISICAL_TOKEN: "Infisical",
  SPRING_CLOUD_CONFIG_URI: "Spring Cloud Config",
  SPRING_CONFIG_IMPORT: "Spring's imports",
};

/** And so is a program that is started through one of these. */
export const INJECTING_COMMANDS = {
  "doppler run": "Doppler",
  "infisical run": "Infisical",
  "op run": "1Password",
  "chamber exec": "chamber",
  "sops exec-env": "SOPS",
  envconsul: "envconsul",
};
