import { InvalidArgumentError } from 'commander';

/** The parser of a flag that takes a time limit. */
export const secondsUpTo =
  (max: number) =>
  (text: string): number => {
    const seconds = Number(text);
    if (seconds > 0 && seconds <= max) return seconds;
    throw new InvalidArgumentError(`Give a number of seconds above 0 and up to ${max}.`);
  };
