import { isSecretName, mapStrings, MASK, type Redactor } from '@quarterdeck/base';

type MaskOptions = Parameters<Redactor['mask']>[1];

/** A secret that stands as a word or a value, and so is no part of a file's name. */
const STANDS_ALONE = /(?:^|[\s="':])\[redacted\](?:$|[\s"'&,;])/;

/** Masks the runner's secrets and one run's token in what that run's agent or script wrote. */
export class RunRedactor {
  /** @param token Kept out of `shared`, which would compile its pattern anew for every run. */
  constructor(
    private readonly shared: Redactor,
    private readonly token: string,
  ) {}

  mask(text: string, options?: MaskOptions): string {
    return this.shared.mask(text.replaceAll(this.token, MASK), options);
  }

  /**
   * Leaves paths, branches and ids as they are. The agent chooses the names of its fields, though, so a
   * secret that stands alone, in an address or in several lines is masked in a field named `id` or `file` too.
   */
  maskFields<T>(value: T, options?: MaskOptions): T {
    const maskUnlessName = (text: string, field: string): string => {
      if (isSecretName(field) && this.mask(`${field}=${text}`) === `${field}=${MASK}`) return MASK;
      const masked = this.mask(text);
      return STANDS_ALONE.test(masked) || /\n|:\/\//.test(text) ? masked : text.replaceAll(this.token, MASK);
    };
    return this.shared.maskFields(
      mapStrings(value, maskUnlessName, (key) => this.mask(key)),
      options,
    );
  }
}
