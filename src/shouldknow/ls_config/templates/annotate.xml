{% import "controls.xml" as controls with context %}
<View className="sk-screen">
  <Style>
{% include "sentence.css" %}

{% include "editor.css" %}

{% include "training.css" if training else "work.css" %}

  </Style>
{% if training %}
  <View className="sk-note sk-from-list">
    <Header value="Training does not open from the list, where you could see other people's answers. Go back to the project and press Label All Tasks."/>
  </View>
{% else %}
  <View className="sk-note sk-from-list">
    <Header value="This answer is already saved. If it is not yours, leave it, go back to the project and press Label All Tasks."/>
  </View>
  <View className="sk-help sk-stepped-back">
    <Header value="You have answered this one. If it has gone to review, your first answer stands and the manager sees both."/>
  </View>
{% endif %}
  <View className="sk-aside">
    <HyperText name="note" value="$note" inline="true" selectionEnabled="false" clickableLinks="true"/>
  </View>
  <View className="sk-task">
    <View className="sk-text">
      <HyperText name="text" value="$html" inline="true" granularity="word" showLabels="false"/>
    </View>
    <Header value="$question" size="4"/>
    <View className="sk-choices">
      <Choices name="label" toName="text" value="$options" choice="single-radio" required="true" requiredMessage="Choose an answer."/>
    </View>
    {{ controls.refuse_blank("label", "Choose an answer.") | indent(4) }}
    <View visibleWhen="choice-selected" whenTagName="label">
      <View visibleWhen="choice-unselected" whenTagName="label" whenChoiceValue="{{ no_highlights | join(',') }}">
        <Header value="Highlight the words that show it" size="5"/>
        {{ controls.highlighter("rationale", "Rationale", "#ffb000", highlighter_keys) | indent(8) }}
        <View className="sk-note sk-no-words"><Header value="Nothing is highlighted yet. Drag over the words before you submit."/></View>
        {{ controls.text_box("why", "Why? (optional)") | indent(8) }}
      </View>
    </View>
  </View>
</View>
