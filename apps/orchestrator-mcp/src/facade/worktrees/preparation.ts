import { Preparation } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';

const { copy, setup, check, max_fix_attempts, check_timeout_seconds } = Preparation.shape;

/** The protocol's rules as a tool's arguments. `.min(0)` keeps an empty command, which turns a default off. */
export const PreparationInput = z.object({
  copy: copy.unwrap().unwrap().optional(),
  setup: setup.unwrap().unwrap().min(0).optional(),
  check: check.unwrap().unwrap().min(0).optional(),
  max_fix_attempts: max_fix_attempts.unwrap().unwrap().optional(),
  check_timeout_seconds: check_timeout_seconds.unwrap().unwrap().optional(),
});
