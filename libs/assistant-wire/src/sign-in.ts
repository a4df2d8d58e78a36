export interface SignInOptions {
  /** The provider's host, and the page's public address. Null where the page signs in by token alone. */
  provider: { name: string; page: string } | null;
}

/** What a browser keeps while it is at the provider. */
interface SignInSecrets {
  state: string;
  code_verifier: string;
}

export interface SignInAttempt extends SignInSecrets {
  url: string;
}

export interface SignInReturn extends SignInSecrets {
  /** The query that the provider sent the browser back with. */
  query: string;
}
