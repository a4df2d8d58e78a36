import { Component, type ReactNode } from 'react';
import { Problem } from './states.js';
import { View } from './view.js';

/** A board that throws, as on a reply of an unforeseen shape, must not take what surrounds it with it. */
export class Boundary extends Component<
  { hint: string; retry?: () => void; children: ReactNode },
  { error?: Error }
> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error): { error: Error } => ({ error });

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <View title="This view cannot be shown">
        <Problem text={String(error)} hint={this.props.hint} retry={this.props.retry} />
      </View>
    );
  }
}
