import { createHash } from 'node:crypto';

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export interface Model {
  model: string;
  displayName?: string;
  isDefault?: boolean;
  /** True unless given. */
  enabled?: boolean;
  efforts?: (typeof EFFORTS)[number][];
  /** From 2.37, the name of the only organization that has it. */
  organization?: string;
}

// The default comes last, to catch a client that takes the first.
export const DEFAULT_MODELS: Model[] = [
  { model: 'swift-1', displayName: 'Swift' },
  { model: 'sage-2', displayName: 'Sage', isDefault: true, efforts: ['low', 'medium', 'high'] },
];

/** Derived from the name, so that a test can list models without inventing ids. */
export const modelId = ({ model }: Pick<Model, 'model'>): string =>
  createHash('sha256')
    .update(model)
    .digest('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
