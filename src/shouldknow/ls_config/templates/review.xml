{% import "controls.xml" as controls with context %}
<View className="sk-screen">
  <Style>
{% include "sentence.css" %}

{% include "editor.css" %}

    .sk-mixed, .lsf-annotation-button:has(.lsf-annotation-button__userpic_prediction) { display: none; }
  </Style>
  <View className="sk-note sk-mixed">
    <Header value="Label Studio has gone back to a card that you have just settled, with another card's choices. Click the next row again. Label All Tasks moves on by itself."/>
  </View>
  <View className="sk-aside">
    <HyperText name="note" value="$note" inline="true" selectionEnabled="false"/>
  </View>
  <View className="sk-text">
    <HyperText name="text" value="$html" inline="true" granularity="word" showLabels="false"/>
  </View>
  <View className="sk-aside">
    <HyperText name="card" value="$card" inline="true" selectionEnabled="false" clickableLinks="true"/>
  </View>
  <View style="display: none">
    <TextArea name="shown" toName="text" value="$members" maxSubmissions="1"/>
    <Choices name="stamp" toName="text" value="$stamp" choice="single-radio"/>
  </View>
  <View className="sk-task">
    <Header value="Your verdict" size="5"/>
    <Choices name="verdict" toName="text" choice="single-radio" showInline="true" required="true" requiredMessage="Choose a verdict.">
      <Choice value="{{ blank }}" style="display: none" hotkey="{{ verdict_keys | join(',') }}"/>
{% for decision, wording in decisions.items() %}
      <Choice value="{{ decision.value }}" html="{{ wording }}" hotkey="{{ verdict_keys[loop.index0] }}"/>
{% endfor %}
    </Choices>
    {{ controls.refuse_blank("verdict", "Choose a verdict.") | indent(4) }}
    <View visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="label_wrong" className="sk-choices">
      <Header value="Which label is right?" style="font-size: 14px; margin: 8px 0"/>
      <Choices name="right_label" toName="text" value="$label_options" choice="single-radio" visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="label_wrong" required="true" requiredMessage="Choose the right label."/>
    </View>
    {{ controls.refuse_blank("right_label", "Choose the right label.") | indent(4) }}
    <View visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="rationale_wrong,label_wrong">
      <Header value="Highlight the right words in the sentence" style="font-size: 14px; margin: 8px 0"/>
      {{ controls.highlighter("right_words", "Right words", "#2f7fc1", highlighter_keys) | indent(6) }}
    </View>
    <View visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="rationale_wrong">
      <View className="sk-note sk-no-words"><Header value="Drag over the right words before you submit. Without them this verdict does not count, and the card comes back."/></View>
    </View>
    <View visibleWhen="choice-selected" whenTagName="verdict">
      <Choices name="extras" toName="text" choice="multiple" showInline="true">
{% if reusable %}
        <Choice value="training" html="Use as a training task" hotkey="7"/>
        <Choice value="honeypot" html="Use as a honeypot" hotkey="8"/>
{% endif %}
        <Choice value="only_first" html="Not for the similar items" hotkey="9"/>
      </Choices>
      {{ controls.text_box("comment", ("A note, or the hint for a training task" if reusable else "A note") ~ " (optional)") | indent(6) }}
    </View>
  </View>
</View>
