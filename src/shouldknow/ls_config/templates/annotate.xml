<View>
  <Style>
{% include "sentence.css" %}

{% include "editor.css" %}

  </Style>
  <View className="sk-aside">
    <HyperText name="note" value="$note" inline="true" selectionEnabled="false" clickableLinks="true"/>
  </View>
  <View className="sk-text">
    <HyperText name="text" value="$html" inline="true" granularity="word" showLabels="false"/>
  </View>
  <Header value="$question" size="4"/>
  <View className="sk-choices">
    <Choices name="label" toName="text" value="$options" choice="single-radio" required="true" requiredMessage="Choose an answer."/>
  </View>
  <View visibleWhen="choice-selected" whenTagName="label">
    <View visibleWhen="choice-unselected" whenTagName="label" whenChoiceValue="{{ no_highlights | join(',') }}">
      <Header value="Highlight the words that show it" size="5"/>
      <Header value="Drag over them. Press R before each further highlight. To remove one, click it and press Backspace." style="font-size: 13px; font-weight: 400; margin: 0 0 8px; opacity: .75"/>
      <Labels name="rationale" toName="text">
        <Label value="Rationale" background="#ffb000" hotkey="r" selected="true"/>
      </Labels>
      <TextArea name="why" toName="text" rows="1" maxSubmissions="1" editable="true" placeholder="Why? (optional)"/>
    </View>
  </View>
</View>
