<View>
  <Style>
{% include "sentence.css" %}

{% include "editor.css" %}

  </Style>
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
  </View>
  <Header value="Your verdict" size="5"/>
  <Choices name="verdict" toName="text" choice="single-radio" showInline="true" required="true" requiredMessage="Choose a verdict.">
{% for decision, wording in decisions.items() %}
    <Choice value="{{ decision.value }}" html="{{ wording }}" hotkey="{{ loop.index }}"/>
{% endfor %}
  </Choices>
  <View visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="label_wrong" className="sk-choices">
    <Header value="Which label is right?" style="font-size: 14px; margin: 8px 0"/>
    <Choices name="right_label" toName="text" value="$label_options" choice="single-radio" visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="label_wrong" required="true" requiredMessage="Choose the right label."/>
  </View>
  <View visibleWhen="choice-selected" whenTagName="verdict" whenChoiceValue="rationale_wrong,label_wrong">
    <Header value="Drag over the right words in the sentence. Press R before each further highlight." style="font-size: 14px; margin: 8px 0"/>
    <Labels name="right_words" toName="text">
      <Label value="Right words" background="#2f7fc1" hotkey="r" selected="true"/>
    </Labels>
  </View>
  <View visibleWhen="choice-selected" whenTagName="verdict">
    <Choices name="extras" toName="text" choice="multiple" showInline="true">
{% if reusable %}
      <Choice value="training" html="Use as a training task" hotkey="7"/>
      <Choice value="honeypot" html="Use as a honeypot" hotkey="8"/>
{% endif %}
      <Choice value="only_first" html="Not for the similar items" hotkey="9"/>
    </Choices>
    <TextArea name="comment" toName="text" rows="1" maxSubmissions="1" editable="true" placeholder="{{ 'A note, or the hint for a training task' if reusable else 'A note' }} (optional)"/>
  </View>
</View>
